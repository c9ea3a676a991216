"""Makes a release: batches are rendered, stored, gated and published in order."""
