import io
from pathlib import Path
from typing import Any

import numpy as np
from django.core.management import CommandParser
from PIL import Image

from compositor.analysis.ground_map import map_ground
from compositor.analysis.scene import Scene
from compositor.core.files import write_whole
from compositor.core.photo import read
from compositor.networks.bundle import Networks
from compositor.where.overlay import overlay
from webapp.commands.base import PasserbyCommand
from webapp.commands.batch import add_batch_arguments, for_each_photo, output_stems, overlapping, photos_in


class Command(PasserbyCommand):
    help = "Show where people can stand, and how tall they would be. Writes STEM.png and STEM.npz for each photo."

    def add_arguments(self, parser: CommandParser) -> None:
        add_batch_arguments(parser)

    def handle(self, *args: Any, photos: list[Path], out: Path, **options: Any) -> None:
        out.mkdir(parents=True, exist_ok=True)

        networks = Networks()

        def work(path: Path, stem: str) -> list[str]:
            scene = Scene.of(read(path), networks)
            ground_map = map_ground(scene)
            grids, picture = io.BytesIO(), io.BytesIO()
            np.savez(grids, ground=ground_map.ground, height=ground_map.height_grid())
            Image.fromarray(overlay(scene.view, ground_map)).save(picture, "PNG")
            write_whole(out / f"{stem}.npz", grids.getvalue())
            write_whole(out / f"{stem}.png", picture.getvalue())
            return []

        for_each_photo(output_stems(photos_in(photos, out), out, [".png", ".npz"]), work, overlapping())
