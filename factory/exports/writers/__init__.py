"""One module for each format, with `write(folder, plan, split, samples)` for a split."""
