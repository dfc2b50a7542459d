"""The classes that our own networks predict, in the order of their outputs."""

GROUNDS = ("pavement", "road", "floor", "grass", "sand", "snow", "court", "diamond", "stairs")
"""Things to stand on. `diamond` is a baseball field."""
SURFACES = (*GROUNDS, "obstacle", "backdrop", "person", "rails")
"""An obstacle is something that one could stand behind; a backdrop is sky, wall, water or distant trees."""
TRAITS = ("shade", "seat", "glossy", "long grass")
"""What a cell may be besides: ground out of the sun, a seat, wet or polished, or deep enough to hide shoes."""
CELLS_PER_PATCH = 2
"""The scene network's maps have this many cells along each side of a DINOv2 patch."""
SCENE_OUTPUTS = (
    *("surfaces", "traits", "scale", "horizon", "log_slope", "log_focal", "roll", "convergence"),
    *("sun", "log_length", "direction"),
)
"""The fields of `scene_network.Outputs`, for code that runs without PyTorch."""
GRID = 15
"""The box network predicts a location and a size, each as one of GRID × GRID cells."""
