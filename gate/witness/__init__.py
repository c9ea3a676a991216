"""A second opinion on a frame: a plain ray tracer in world space, and the clauses that use it."""
