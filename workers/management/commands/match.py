import io
from pathlib import Path
from typing import Any

import numpy as np
from django.core.management import CommandError, CommandParser

from compositor.analysis.scene import Scene
from compositor.core.files import write_whole
from compositor.core.geometry import Array, resize, shrink, size_of
from compositor.core.photo import Photo, read_srgb
from compositor.networks.bundle import Networks
from compositor.people.detection import people_in, ranked_mask
from webapp.commands.base import PasserbyCommand, whole_number
from webapp.pool.files import png
from workers.management.masks import read_mask


class Command(PasserbyCommand):
    help = "Match each pixel of A to one of B with the same shape label. Writes A-B.npz and B warped to A, as A-B.png."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("a", type=Path, metavar="A")
        parser.add_argument("b", type=Path, metavar="B")
        parser.add_argument("--matcher", choices=["patchmatch", "siftflow", "dsp", "ssf"], default="siftflow")
        labels = parser.add_mutually_exclusive_group()
        labels.add_argument("--masks", type=Path, nargs=2, metavar="MASK", help="Default: each one's largest person.")
        labels.add_argument("--no-labels", action="store_true", help="Match without the shape constraint.")
        parser.add_argument("--size", type=whole_number(16, 512), default=256, help="The longer side to work at.")
        parser.add_argument("--seed", type=whole_number(0, 2**31 - 1), default=0)
        parser.add_argument("--out", type=Path, default=Path(), metavar="DIR", help="Default: here.")

    def handle(self, *args: Any, a: Path, b: Path, masks: list[Path] | None, out: Path, **options: Any) -> None:
        from compositor.correspondence.matching import match

        photos = [read_srgb(a), read_srgb(b)]
        networks = Networks()
        stem = f"{a.stem}-{b.stem}"
        if any((out / f"{stem}.png").resolve() == path.resolve() for path in masks or []):
            raise CommandError(f"{stem}.png would replace a mask. Choose another --out.")
        target, source = (shrink(photo, options["size"]) for photo in photos)
        labels = None
        if not options["no_labels"]:
            shapes = [
                read_mask(masks[index], size_of(photo)) if masks else _largest_person(path, photo, networks)
                for index, (path, photo) in enumerate(zip((a, b), photos, strict=True))
            ]
            labels = (resize(shapes[0], size_of(target)) > 127, resize(shapes[1], size_of(source)) > 127)
        found = match(options["matcher"], target, source, labels, options["seed"])
        content = io.BytesIO()
        sizes = {"a_size": np.array(size_of(target)), "b_size": np.array(size_of(source))}
        np.savez_compressed(content, allow_pickle=False, **found._asdict(), **sizes)
        write_whole(out / f"{stem}.npz", content.getvalue())
        write_whole(out / f"{stem}.png", png(found.warp(source)))
        self.stdout.write(f"Wrote {out / stem}.npz and .png; {found.matched.mean():.0%} of the pixels have a match.")


def _largest_person(path: Path, photo: Array, networks: Networks) -> Array:
    """(H, W) uint8: 255 on the largest person of an (H, W, 3) photo, and 0 elsewhere."""
    if not (people := people_in(Scene.of(Photo(photo), networks))):
        raise CommandError(f"Nobody was found in {path}. Give --masks, or --no-labels.")
    return ranked_mask(networks, photo, people[0]) * np.uint8(255)
