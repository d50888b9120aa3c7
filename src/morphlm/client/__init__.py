"""The client of `morphlm serve`."""
