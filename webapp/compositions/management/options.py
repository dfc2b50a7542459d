"""The options of `passerby compose`, and the order that they make for each photo."""

import argparse
import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar, get_args

from django.core.management import CommandError, CommandParser

from compositor import export
from compositor.core.crowds import CrowdArea
from compositor.core.depth_files import read_depth
from compositor.core.document import MAX_PEOPLE, MAX_SEED, Brief, Quality, Style
from compositor.core.geometry import Size
from compositor.core.known import Known
from compositor.core.licences import Use
from compositor.core.masks import Mask, ground_mask
from compositor.core.photo import PhotoError, read
from compositor.editing.checks import checked
from compositor.editing.context import Edit
from compositor.editing.knowing import parsed_sun
from compositor.editing.order import Order, checked_density, parsed_edits, shorthand_edits
from compositor.methods import METHODS
from webapp.commands.base import whole_number
from webapp.commands.casting import add_cast_argument, read_cast_lists

Result = TypeVar("Result")
_FINISH = {
    "exposure": "From -2 to 2 stops.",
    "warmth": "From -1 to 1.",
    "saturation": "From 0 to 2; 1 changes nothing.",
    "opacity": "From 0.05 to 1.",
    "motion": "A sideways blur, up to 0.3 of each person's height.",
}
_ALWAYS_RECORDED = {"people", "use", "method", "seed", "silhouettes"}


def add_options(parser: CommandParser) -> None:
    parser.add_argument("-n", dest="people", type=whole_number(1, MAX_PEOPLE), metavar="N", help="How many people.")
    parser.add_argument("--seed", type=whole_number(0, MAX_SEED), default=0, help="One seed gives one picture.")
    parser.add_argument("--method", choices=list(METHODS), default="default")
    parser.add_argument("--quality", choices=get_args(Quality), default="fast")
    parser.add_argument("--use", choices=[use.value for use in Use], default=Use.PERSONAL.value)
    parser.add_argument("--format", dest="formats", type=_formats, default=["jpg"], metavar=",".join(export.WRITERS))
    parser.add_argument("--top8", action="store_true", help="Write the paper's top 8, as STEM-1 to STEM-8.")
    parser.add_argument("--resume", action="store_true", help="Skip photos that DIR holds finished results of.")

    add_cast_argument(parser)
    parser.add_argument(
        "--cast-list",
        dest="cast_lists",
        action="append",
        type=Path,
        default=[],
        metavar="FILE",
        help="Cast these people first: another view's STEM.json, or text with a key on each line.",
    )
    parser.add_argument("--user", help="Cast this user's private people too.")
    parser.add_argument("--mine", action="store_true", help="Cast only those.")

    place = parser.add_argument_group("where")
    place.add_argument(
        "--crowd",
        dest="crowds",
        action="append",
        nargs=2,
        default=[],
        metavar=("MASK", "DENSITY"),
        help="Fill the mask's white with this many people a square metre: 0.02 is quiet, 0.1 busy and 0.5 a market.",
    )
    place.add_argument(
        "--sit", action="append", type=_point, default=[], metavar="X,Y", help="Seat one more person on this point."
    )
    place.add_argument("--edits", type=Path, metavar="FILE", help="A JSON list of the API's edits, to make last.")

    known = parser.add_argument_group("what the renderer knows", "In a mask's or pass's name, {stem} is each photo's.")
    known.add_argument("--horizon", type=float, metavar="ROW")
    known.add_argument("--camera-height", type=float, metavar="METRES")
    known.add_argument("--focal", type=float, metavar="MM", help="On full frame.")
    known.add_argument(
        "--sun",
        metavar="DIRECTION,LENGTH",
        help="Where shadows fall, in degrees: 0 to the right, 90 towards the camera; and their length, in heights.",
    )
    known.add_argument("--ground", metavar="MASK", help="White where people can stand.")
    known.add_argument("--depth", metavar="FILE", help="A depth pass in metres, as EXR or float TIFF.")

    finish = parser.add_argument_group("everybody's finish")
    styles = finish.add_mutually_exclusive_group()
    styles.add_argument("--style", choices=get_args(Style))
    styles.add_argument("--silhouettes", action="store_true", help="Fill each person with white.")
    for name, meaning in _FINISH.items():
        finish.add_argument(f"--{name}", type=float, metavar="X", help=meaning)


@dataclass(frozen=True)
class Orders:
    """What the options ask of every photo. Masks and passes are kept by name, in which `{stem}` is the photo's."""

    common: Order
    ground: str | None
    depth: str | None
    crowds: list[tuple[str, float]]
    """Each mask's name, and its density."""
    lists: list[Path]
    """The cast lists and the file of edits."""

    @classmethod
    def of(cls, options: dict[str, Any]) -> "Orders":
        """Raises `CommandError` for options that are wrong, or that do not go together."""
        if not any(options[name] for name in ("people", "crowds", "sit", "edits")):
            raise CommandError("Say how many people with -n N, or where with --crowd, --sit or --edits.", returncode=2)
        if options["top8"] and not METHODS[options["method"]].ranked:
            raise CommandError(f"The method {options['method']} has no top 8. Use --method paper, or try other seeds.")
        if options["mine"] and not options["user"]:
            raise CommandError("--mine needs --user.")
        brief = Brief(
            people=options["people"] or 0,
            cast_list=read_cast_lists(options["cast_lists"]),
            **{name: options[name] for name in ("use", "method", "seed", "silhouettes", "mine", "quality", "cast")},
        )
        try:
            sun = None if options["sun"] is None else parsed_sun(options["sun"])
            known = checked(Known, sun=sun, **{name: options[name] for name in ("horizon", "camera_height", "focal")})
            crowds = [(mask, checked_density(density, brief)) for mask, density in options["crowds"]]
            edits = shorthand_edits(options["sit"], options["style"], {name: options[name] for name in _FINISH})
        except ValueError as error:
            raise CommandError(error, returncode=2) from error
        lists = list(options["cast_lists"])
        if options["edits"]:
            edits += _edits_in(options["edits"])
            lists.append(options["edits"])
        common = Order(brief, known=known, edits=edits, top8=options["top8"])
        return cls(common, options["ground"], options["depth"], crowds, lists)

    def passes(self, photo: Path) -> list[Path]:
        """The masks and the depth pass that go with a photo."""
        names = [self.ground, self.depth, *(mask for mask, _ in self.crowds)]
        return [_path(name, photo) for name in names if name]

    def for_photo(self, photo: Path, size: Size) -> Order:
        """Reads its masks and its pass. `size` is the upright photo's."""

        def ground_in(path: Path) -> Mask:
            return ground_mask(read(path), size)

        def area_in(path: Path) -> Mask:
            return ground_mask(read(path), size, "crowd's mask")

        def loaded(name: str, load: Callable[[Path], Result]) -> Result:
            try:
                return load(_path(name, photo))
            except PhotoError as error:
                raise PhotoError(f"{_path(name, photo)}: {error}") from error

        return replace(
            self.common,
            known=self.common.known.but(ground=loaded(self.ground, ground_in) if self.ground else None),
            depth=loaded(self.depth, lambda path: read_depth(path, size)) if self.depth else None,
            crowds=[CrowdArea(mask=loaded(name, area_in), density=density) for name, density in self.crowds],
        )

    def record(self, photo: Path) -> dict[str, Any]:
        """What a summary keeps of them. Of the rarer options it has only those that were given."""
        brief = self.common.brief
        record = brief.model_dump(mode="json", include=_ALWAYS_RECORDED)
        record |= brief.model_dump(mode="json", exclude_defaults=True, exclude={"mine"})
        record |= self.common.known.model_dump(mode="json", exclude_none=True)
        for kind, name in (("ground", self.ground), ("depth", self.depth)):
            if name:
                record[f"{kind}_sha256"] = _checksum(_path(name, photo))
        if self.crowds:
            record["crowds"] = [
                {"mask_sha256": _checksum(_path(name, photo)), "density": density} for name, density in self.crowds
            ]
        if self.common.edits:
            record["edits"] = [edit.model_dump(mode="json", exclude_none=True) for edit in self.common.edits]
        return record | {"photo_sha256": _checksum(photo)}


def _formats(text: str) -> list[str]:
    formats = list(dict.fromkeys(text.lower().split(",")))
    if unknown := set(formats) - set(export.WRITERS):
        raise argparse.ArgumentTypeError(f"cannot write {unknown.pop()!r}; choose from {', '.join(export.WRITERS)}")
    needs_picture = "coco" in formats and not {"jpg", "png"} & set(formats)
    return [*formats, "jpg"] if needs_picture else formats


def _point(text: str) -> tuple[float, float]:
    try:
        x, y = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form X,Y") from None
    return x, y


def _edits_in(path: Path) -> list[Edit]:
    try:
        return parsed_edits(json.loads(path.read_bytes()))
    except ValueError as error:
        raise CommandError(f"{path}: {error}") from error


def _path(name: str, photo: Path) -> Path:
    return Path(name.replace("{stem}", photo.stem))


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
