"""What opens a model's vocabulary. src/core/unseen.h and src/core/equation.h have the equations."""
