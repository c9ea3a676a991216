"""Grades the gate and times the factory."""
