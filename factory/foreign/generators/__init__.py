"""Recognises a generator by its files, and works out a layout from what they state."""
