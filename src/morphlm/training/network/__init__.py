"""What is trained: the weights, and how words are made of their rows."""
