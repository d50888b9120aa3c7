"""A lexicon from two languages' vectors, mapped into one space."""
