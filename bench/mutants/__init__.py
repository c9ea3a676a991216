"""Automatic one-token changes to the renderer, which grade the gate on faults nobody listed."""
