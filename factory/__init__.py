"""Turns a config into a gated release, and a release into what people train on."""
