"""The look and shading stages: the radiance that reaches each pixel."""
