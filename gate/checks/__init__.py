"""Clauses that need no scene record, so they hold for any renderer's frames."""
