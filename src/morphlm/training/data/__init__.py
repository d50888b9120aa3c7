"""The training text: its lines, their copies, and which of them are held out."""
