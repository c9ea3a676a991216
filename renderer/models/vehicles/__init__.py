"""Cars, heavy vehicles and two-wheelers."""
