"""Reads a config: its files, its overrides and its identity."""
