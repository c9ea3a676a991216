"""Other programs' files. Nothing here can run code that a file holds."""
