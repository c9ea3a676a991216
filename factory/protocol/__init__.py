"""Freezes and amends protocols, keeps a run's lab book, and holds a run to both."""
