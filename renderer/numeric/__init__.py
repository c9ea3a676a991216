"""Compiled kernels, exact arithmetic and seeded random numbers."""
