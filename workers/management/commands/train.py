from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser

from compositor.assets import ASSETS
from compositor.core import locations
from compositor.core.coco import CocoPhoto, read_split
from compositor.networks import weights
from compositor.who.manifest import Manifest
from webapp.commands.base import PasserbyCommand, add_coco_argument, whole_number


class Command(PasserbyCommand):
    help = "Train one of our networks on COCO's train split, or rebuild the starter pool. Run it again to resume."

    def add_arguments(self, parser: CommandParser) -> None:
        parts = [*(file.path.stem for file in weights.ALL), "pool"]
        parser.add_argument("part", nargs="?", choices=parts, default="paper", help="Default: paper.")
        add_coco_argument(parser)
        parser.add_argument(
            "--data", type=Path, metavar="DIR", help="For scene, doors, bridge, parser and relief: their data's folder."
        )
        parser.add_argument("--epochs", type=whole_number(1, 10_000), metavar="N")
        parser.add_argument("--limit", type=whole_number(1, 10**6), metavar="N", help="Use only the first N photos.")
        parser.add_argument(
            "--out",
            type=Path,
            default=Path("trained"),
            metavar="DIR",
            help=f"Default: trained. To put the result to use, give {ASSETS}.",
        )

    def handle(self, *args: Any, part: str, coco: Path, out: Path, limit: int | None, **options: Any) -> None:
        photos = read_split(coco, "train")[:limit]
        cache = settings.PASSERBY_HOME / "cache"
        if not any(photo.unobstructed_people() for photo in photos):
            raise CommandError("These photos hold nobody to learn from.")
        out.mkdir(parents=True, exist_ok=True)
        if part == "pool":
            from compositor.research.training import starter

            starter.build(photos, cache, Manifest(result := out / "starter"))
        else:
            shipped = next(file for file in weights.ALL if file.path.stem == part)
            target = replace(shipped, path=(result := out / shipped.path.name))
            _train(
                part, photos, options["data"], cache, target, {"epochs": options["epochs"]} if options["epochs"] else {}
            )
        self.stdout.write(f"Wrote {result}")


def _train(
    part: str, photos: list[CocoPhoto], data: Path | None, cache: Path, target: weights.Weights, epochs: dict[str, int]
) -> None:
    from compositor.research.clothing import Clothing
    from compositor.research.training import (
        bridge,
        critic,
        curator,
        doors,
        erased,
        fit,
        light,
        outliner,
        paper,
        parser,
        pose_and_light,
        presence,
        ranges,
        ranker,
        relief,
        scene,
        shading,
        tagger,
    )
    from compositor.research.training.features import Features

    features = Features(cache / "features")
    match part:
        case "scene":
            scene.train(photos, data, features, target, **epochs)
        case "doors":
            if data is None:
                raise CommandError("Give --data, the folder that holds the DoorDetect data set.")
            doors.train(photos, data, features, target)
        case "presence":
            presence.train(photos, features, target, **epochs)
        case "bridge":
            bridge.train(photos, data, cache, target, **epochs)
        case "ranges":
            ranges.train(photos, target)
        case "shading":
            shading.train(photos, features, target)
        case "light":
            light.train(photos, target, **epochs)
        case "relief":
            if data is None:
                raise CommandError("Give --data, the folder that holds clones of anny and makehuman-assets.")
            relief.train(photos, data, target, **epochs)
        case "fit":
            fit.train(Manifest(locations.starter_dir()), target)
        case "critic":
            critic.train(target)
        case "ranker":
            ranker.train(photos, cache, target, **epochs)
        case "outliner":
            outliner.train(photos, target, **epochs)
        case "tagger":
            tagger.train(photos, target)
        case "pose_and_light":
            found = pose_and_light.examples(photos[0].path.parents[1], Manifest(ASSETS / "starter"))
            pose_and_light.train(list(found), target)
        case "curator":
            curator.train(photos, target)
        case "parser":
            parser.train(Clothing(data), target, **epochs)
        case "paper":
            examples = erased.paper_examples(photos, cache / "inpainted")
            erased.erase_all(examples)
            paper.train(examples, cache, target, **epochs)
