"""Frames straight into a training loop: streams, and datasets for PyTorch."""
