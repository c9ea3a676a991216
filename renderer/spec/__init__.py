"""What a config can declare."""
