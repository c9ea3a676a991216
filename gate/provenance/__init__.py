"""Where each frame came from: its seeds, split and digests, and the checks on those."""
