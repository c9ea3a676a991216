"""The gate's own arithmetic: transforms, random numbers and statistics."""
