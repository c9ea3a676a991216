"""Counts the refusals of clean runs."""
