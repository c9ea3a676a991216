"""Decides whether stored frames are what was declared."""
