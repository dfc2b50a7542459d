"""What we know about the kinds of object that the detector finds."""

ADULT = 1.7
"""Metres."""

KNOWN_SIZES = {
    "car": (1.5, 0.3),
    "bicycle": (1.05, 0.3),
    "motorcycle": (1.2, 0.3),
    "bus": (3.2, 0.3),
    "chair": (0.85, 0.45),
    "bench": (0.8, 0.45),
    "fire hydrant": (0.8, 0.3),
    "refrigerator": (1.75, 0.3),
}
"""Height in metres, and the spread of its logarithm."""

TABLETOP = frozenset(
    {"banana", "apple", "sandwich", "orange", "broccoli", "carrot", "hot dog", "pizza", "donut", "cake"}
    | {"bottle", "wine glass", "cup", "fork", "knife", "spoon", "bowl", "vase", "scissors", "toothbrush"}
    | {"laptop", "mouse", "remote", "keyboard", "cell phone", "book", "teddy bear", "cat", "hair drier", "toaster"}
)
"""Things that are only ever large in a close-up."""

SOLID = TABLETOP | frozenset(
    {"bicycle", "car", "motorcycle", "bus", "train", "truck", "boat", "fire hydrant", "parking meter", "bench"}
    | {"dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "suitcase", "potted plant", "tv"}
    | {"chair", "couch", "bed", "dining table", "toilet", "microwave", "oven", "sink", "refrigerator"}
)
"""Things that nobody stands on, and that fill the middle of their box."""

NAMES = {
    1: "person",
    2: "bicycle",
    3: "car",
    4: "motorcycle",
    6: "bus",
    11: "fire hydrant",
    15: "bench",
    62: "chair",
    82: "refrigerator",
}
"""COCO's category ids for people and the objects of known size."""
