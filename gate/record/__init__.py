"""The clauses that tie a record to the declaration: its draws, and the library behind it."""
