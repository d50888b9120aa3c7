"""The binding of src/core/engine: one interface over every kind of model, and one way to open one."""
