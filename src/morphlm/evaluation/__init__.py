"""Models measured on texts: side by side, on a page, and line by line for filters."""
