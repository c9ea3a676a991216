"""Reads what other programs and people write: COCO files, tables and names."""
