"""The scene stage. A world is anything that makes a scene from draws."""
