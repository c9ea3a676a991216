"""People: their bodies, poses and gaits, and what they push."""
