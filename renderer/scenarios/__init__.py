"""Makes frames meet their requirements, and finds out beforehand whether they can."""
