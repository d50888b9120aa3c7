"""What opens a model's vocabulary. In src/core/neural, unseen/unseen.h and equation.h have the equations."""
