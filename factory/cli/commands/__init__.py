"""One module per command; each has a `register(app)` and imports heavy libraries when it runs."""
