"""The stubs of proto/morphlm/v1, which the build generates into this package."""
