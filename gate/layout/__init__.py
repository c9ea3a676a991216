"""The clause that ties the draws to the scene. Each module of `worlds/` has one world's part."""
