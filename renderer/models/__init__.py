"""The built-in meshes and textures, made from exact arithmetic alone."""
