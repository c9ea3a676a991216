"""Buildings, and the walls and fences before them. Their fronts face +y."""
