"""Matching and inpainting."""
