"""Whether the depth, read as declared, makes flat surfaces flat."""
