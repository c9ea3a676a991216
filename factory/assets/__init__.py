"""Brings in the user's own files."""
