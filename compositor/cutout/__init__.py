"""Cutting people out of photos."""
