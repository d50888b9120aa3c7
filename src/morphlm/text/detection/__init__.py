"""Recognising what an input really is: a table, raw prose, a header, or a script without spaces."""
