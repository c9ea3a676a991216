"""A second opinion on a frame, from its record, by rays and with none of the renderer's kernels."""
