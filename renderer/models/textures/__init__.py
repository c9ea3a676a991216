"""The built-in textures, painted by code."""
