"""Whether the image, the masks and the depth of one frame lie on one another."""
