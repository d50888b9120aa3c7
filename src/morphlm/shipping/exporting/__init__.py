"""From any local model to one back-off model."""
