"""What opens a model's vocabulary. In src/core/neural, unseen/unseen.h and forward_pass.h have the equations."""
