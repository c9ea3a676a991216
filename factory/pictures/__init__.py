"""Turns the user's photographs of surfaces and panoramas of the sky into textures."""
