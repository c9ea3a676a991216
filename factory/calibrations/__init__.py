"""Reads cameras and sensors' poses from the files that calibration tools and datasets write."""
