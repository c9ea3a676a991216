"""The clauses on a rig: where its sensors are, what its lidars measure, and that all agree."""
