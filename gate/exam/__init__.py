"""The fixed pedestrian detectors, and how they are graded. The exam and the canary share them."""
