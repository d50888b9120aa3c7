"""One interface over every kind of model: neural, KenLM, mixed and served."""
