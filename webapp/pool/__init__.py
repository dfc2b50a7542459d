"""The people who can be cast."""
