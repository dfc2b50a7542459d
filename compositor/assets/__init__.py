"""Our trained weights, the labels they were trained with, and the starter pool's manifest."""

from pathlib import Path

ASSETS = Path(__file__).parent
