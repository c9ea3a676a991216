"""The plain data that the stages, the gate and the store pass round."""
