"""Releases and exports on S3, and on servers that speak its protocol."""
