import json
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser

from compositor.core.document import MAX_PEOPLE, MAX_SEED
from compositor.core.files import write_whole
from compositor.research.evaluation.data import EvaluationData
from compositor.research.evaluation.statistics import formatted
from compositor.research.review import deck, scoring
from compositor.who.manifest import Manifest
from webapp.commands.base import PasserbyCommand, add_coco_argument, whole_number
from webapp.commands.batch import photos_in
from webapp.pool.database import DatabasePool
from webapp.pool.starter import load_starter_pool
from workers.services.shared import services

_TESTS = {
    "own-place": "Real people, erased and put back with our shadow and ground contact.",
    "swap": "Pool people in the places of real people.",
    "automatic": "Default settings on your backgrounds.",
    deck.PAIRS: "Two versions of the same pictures, side by side.",
}


class Command(PasserbyCommand):
    help = "Deal a deck of pictures for a blind review, or score its answers."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        tests = actions.add_parser("deal", help="Write a deck and its key.").add_subparsers(dest="test", required=True)
        for name, text in _TESTS.items():
            _add_deal_arguments(tests.add_parser(name, help=text, description=text), name)
        score = actions.add_parser("score", help="Check and sum up the answers to one deck or more.")
        score.add_argument("keys", type=Path, nargs="+", metavar="KEY", help="A deck's key file.")
        score.add_argument("--json", dest="as_json", action="store_true", help="Print the figures as JSON.")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        try:
            if action == "deal":
                self._deal(**options)
            else:
                self._score(**options)
        except deck.ReviewError as error:
            raise CommandError(error) from error

    def _deal(
        self, test: str, out: Path, key: Path, size: int, seed: int, png: bool, keep: Path | None = None, **options: Any
    ) -> None:
        from compositor.research.review import dealing

        deck.check_destination(out, key, *filter(None, [keep]))
        if test == deck.PAIRS:
            pictures = dealing.pairs(photos_in([options["old"]], out), photos_in([options["new"]], out), size, seed)
        else:
            backgrounds = photos_in(options.get("photos", []), out)
            data = EvaluationData(options["coco"], settings.PASSERBY_HOME / "cache", Manifest(settings.STARTER_DIR))
            with services():
                load_starter_pool()
                if test == "automatic":
                    pictures = dealing.automatic(data, DatabasePool(), size, seed, backgrounds, options["people"])
                    test = f"automatic, -n {options['people']}"
                else:
                    make = dealing.swap if test == "swap" else dealing.own_place
                    pictures = make(data, DatabasePool(), size, seed)
        deck.write_deck(test, pictures, out, key, seed, as_png=png)
        if keep:
            for picture in pictures:
                if picture.truth == "composite":
                    write_whole(keep / f"{picture.source}.png", deck.png(picture.pixels))
        if len(pictures) < size - size % 2:
            self.stderr.write(f"There were suitable photos for only {len(pictures)} of the {size} pictures.")
        self.stdout.write(f"Dealt {len(pictures)} pictures into {out}. Keep {key} from the reviewer.")

    def _score(self, keys: list[Path], as_json: bool, **options: Any) -> None:
        results = scoring.score(keys)
        if as_json:
            self.stdout.write(json.dumps(results, indent=2))
            return
        self.stdout.write("Brackets give the 95% interval, then the number of verdicts.")
        for test, summaries in results.items():
            for kind, summary in summaries.items():
                self.stdout.write(f"\n{test}: {kind}")
                for name, estimate in summary["figures"].items():
                    self.stdout.write(f"  {name:22} {formatted(estimate, '.0%' if 'share' in name else '.1f')}")
                for name, counts in summary["cues"].items():
                    self.stdout.write(f"  {name:22} {', '.join(f'{cue} {count}' for cue, count in counts.items())}")


def _add_deal_arguments(parser: CommandParser, test: str) -> None:
    if test == deck.PAIRS:
        parser.add_argument("old", type=Path, metavar="OLD", help="A folder of pictures by one version.")
        parser.add_argument("new", type=Path, metavar="NEW", help="Pictures of the same names by another.")
    else:
        add_coco_argument(parser)
        parser.add_argument("--keep", type=Path, metavar="DIR", help="Also save the composites by name, for pairs.")
    if test == "automatic":
        parser.add_argument("photos", type=Path, nargs="+", metavar="PHOTO", help="A background, or a folder of them.")
        parser.add_argument("-n", dest="people", type=whole_number(1, MAX_PEOPLE), default=1, help="Default: 1 person.")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="A new folder, for the reviewer.")
    parser.add_argument("--key", type=Path, required=True, metavar="FILE", help="A new file, outside that folder.")
    parser.add_argument("--size", type=whole_number(2, 998), default=50, metavar="N", help="Default: 50 pictures.")
    parser.add_argument("--seed", type=whole_number(0, MAX_SEED), default=0, metavar="S", help="Default: 0.")
    parser.add_argument("--png", action="store_true", help="Save each JPEG's decoded pixels as PNG.")
