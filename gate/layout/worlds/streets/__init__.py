"""The parts of what holds in a street."""
