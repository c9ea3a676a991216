"""The clauses on what changes in time: traffic, tracks and flow."""
