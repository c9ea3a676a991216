"""What must hold in each world. A module has its world's name, and gives its `Invariants`."""
