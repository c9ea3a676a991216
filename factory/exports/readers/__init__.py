"""Read an export as its consumers would, with `read(folder, split)`. None sees a writer."""
