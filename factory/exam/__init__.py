"""Reads the two sides of an exam from disk, and writes out what came of it."""
