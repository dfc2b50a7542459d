"""Where people stand, and how tall they are there."""
