"""A scene in time: traffic, the vehicle that carries the sensors, and limbs and wheels."""
