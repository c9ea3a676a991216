"""The segmentation exam of a release on disk."""
