"""Selects frames by what their record holds, and mixes releases by ratio."""
