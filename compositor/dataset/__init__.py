"""Training data for person detectors: many labelled variants of each photo, in splits that share nothing."""
