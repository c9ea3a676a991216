"""What is written for people: datasheets, reports, pages and pictures."""
