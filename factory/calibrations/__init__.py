"""Reads a camera from the files that calibration tools and datasets write."""
