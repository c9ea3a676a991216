"""Three ways in which an analysis fools itself, and the checks against them."""
