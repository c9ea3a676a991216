"""Reads Wavefront OBJ and MTL files."""
