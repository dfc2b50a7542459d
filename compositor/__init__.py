"""The vision library: arrays in, arrays out."""

import os

# Idle threads of these libraries spin, and so take the cores from whichever runs next. They read this as they load.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("GOMP_SPINCOUNT", "2000")
