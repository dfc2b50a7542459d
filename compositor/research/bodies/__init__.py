"""Rendered people, whose shape and light are known exactly."""
