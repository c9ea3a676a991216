"""The parts of the world `street`."""
