"""Releases in other tools' formats. A format is a writer, a reader and a line in `formats.py`."""

SUMMARY = "export.json"
TAGS = "tags.jsonl"
