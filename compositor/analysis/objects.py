"""What we know about the kinds of object that the detector finds."""

KNOWN_SIZES = {
    "car": (1.4, 0.3),
    "bicycle": (0.95, 0.25),
    "motorcycle": (1.15, 0.3),
    "bus": (3.2, 0.2),
    "truck": (2.0, 0.5),
    "chair": (0.82, 0.3),
    "bench": (0.9, 0.35),
    "couch": (1.05, 0.25),
    "dining table": (0.85, 0.35),
    "dog": (0.55, 0.4),
    # Too few of the rest stand beside a person in `train` to measure, so these are usual sizes.
    "train": (3.9, 0.3),
    "fire hydrant": (0.8, 0.3),
    "refrigerator": (1.7, 0.2),
    "oven": (0.95, 0.25),
    "sheep": (0.85, 0.2),
    "cow": (1.4, 0.2),
    "horse": (1.6, 0.2),
    "zebra": (1.5, 0.15),
    "elephant": (2.6, 0.25),
    "giraffe": (4.3, 0.15),
}
"""By name: a box's height in metres, and the spread of its logarithm. Measured against people in `train`."""

LANDMARKS = frozenset({"person", *KNOWN_SIZES} - {"dining table", "oven", "refrigerator"})
"""What placing needs an exact box of: people, things that tell the scale, and seats."""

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
    **{1: "person", 2: "bicycle", 3: "car", 4: "motorcycle", 6: "bus", 7: "train", 8: "truck", 11: "fire hydrant"},
    **{15: "bench", 18: "dog", 19: "horse", 20: "sheep", 21: "cow", 22: "elephant", 24: "zebra", 25: "giraffe"},
    **{62: "chair", 63: "couch", 67: "dining table", 79: "oven", 82: "refrigerator"},
}
"""COCO's category ids for people and the objects of known size."""
