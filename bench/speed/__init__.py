"""Times the factory against its peers and its own targets."""
