"""Checks a stored release, and makes its frames again."""
