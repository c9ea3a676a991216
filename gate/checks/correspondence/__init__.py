"""Without a record: whether two steps, or two sensors, show one and the same scene."""
