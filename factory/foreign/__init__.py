"""Reads other generators' folders for the gate."""
