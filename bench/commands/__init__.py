"""One module per `framegate bench` command; each has a `register(app)`."""
