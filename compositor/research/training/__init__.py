"""A trainer for each of our networks, and the builder of the starter pool."""
