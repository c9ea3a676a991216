"""Reads the tables and names that people type."""
