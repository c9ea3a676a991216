"""The label stage: maps, and a row for each object."""
