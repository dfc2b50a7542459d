"""Who fits a spot: descriptors and ranking."""
