"""What each world can declare. A module here is a world, and its `Scene` is that section."""
