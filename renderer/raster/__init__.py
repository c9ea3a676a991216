"""The visibility stage: which triangle each sample sees."""
