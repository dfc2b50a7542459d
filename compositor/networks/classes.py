"""The classes that our own networks predict, in the order of their outputs."""

GROUNDS = ("pavement", "road", "floor", "grass", "sand", "snow", "court", "diamond")
"""Things to stand on. `diamond` is a baseball field."""
SURFACES = (*GROUNDS, "obstacle", "backdrop", "person", "rails")
"""An obstacle is something that one could stand behind; a backdrop is sky, wall, water or distant trees."""
GRID = 15
"""The box network predicts a location and a size, each as one of GRID × GRID cells."""
