"""Tolerances that are frozen before a run, their dry run, and the canary."""
