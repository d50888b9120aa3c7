"""A beam search for CTC models of speech, handwriting and print."""
