"""The vision library: arrays in, arrays out."""
