"""Grades check-folder on the bench's faults, written out with no scene record."""
