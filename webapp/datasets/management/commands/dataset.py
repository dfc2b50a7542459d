from pathlib import Path
from typing import Any, get_args

from django.core.management import CommandError, CommandParser

from compositor.core.document import MAX_SEED
from compositor.core.licences import Use
from compositor.dataset.analyses import Analyses
from compositor.dataset.folder import Folder, Format, Settings
from compositor.dataset.labels import UserLabels
from compositor.dataset.recipe import MAX_VARIANTS, DatasetError, Recipe, checked_recipe, parsed_splits
from compositor.dataset.report import Split
from compositor.dataset.splits import castable
from webapp.accounts.management.users import owner_named
from webapp.commands.base import PasserbyCommand, whole_number
from webapp.commands.batch import add_batch_arguments, output_stems, photos_in
from webapp.commands.casting import add_cast_argument
from webapp.commands.outputs import check_folder
from webapp.datasets import jobs
from webapp.datasets.orders import pool_for
from webapp.datasets.run import Run
from webapp.pool.starter import load_starter_pool

_RANGES = {
    "people": "How many to add to each picture",
    "size": "A person's height, as a share of the photo's",
    "occlusion": "The share of a person behind the photo's own objects and people",
    "overlap": "The share of a person behind other added people",
    "truncation": "The share of a person beyond the frame",
}


class Command(PasserbyCommand):
    help = "Make training data for a person detector from a folder of photos. Run it again to resume or to add more."

    def add_arguments(self, parser: CommandParser) -> None:
        add_batch_arguments(parser)
        parser.add_argument(
            "--variants", type=whole_number(1, MAX_VARIANTS), default=4, metavar="N", help="Pictures for each photo."
        )
        parser.add_argument(
            "--split", default="train=0.8,val=0.2", metavar="NAME=SHARE,...", help="Default: %(default)s."
        )
        parser.add_argument("--annotations", type=Path, metavar="COCO.json", help="Your labels, to carry over.")
        parser.add_argument("--category", default="person", metavar="NAME", help="The added people's category.")
        parser.add_argument("--format", choices=get_args(Format), default="coco")
        for name, meaning in _RANGES.items():
            parser.add_argument(f"--{name}", metavar="LOW-HIGH", help=f"{meaning}. Default: {getattr(Recipe(), name)}.")
        add_cast_argument(parser)
        parser.add_argument("--use", choices=[use.value for use in Use], default=Use.PERSONAL.value)
        parser.add_argument("--user", help="Cast this user's private people too.")
        parser.add_argument("--mine", action="store_true", help="Cast only those.")
        parser.add_argument("--seed", type=whole_number(0, MAX_SEED), default=0, help="One seed gives one data set.")
        parser.add_argument("--cache", type=Path, metavar="DIR", help="Keep analyses here, for other data sets to use.")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            self._make(**options)
        except DatasetError as error:
            raise CommandError(error) from error

    def _make(
        self, photos: list[Path], out: Path, cache: Path | None, user: str | None, mine: bool, **options: Any
    ) -> None:
        if mine and not user:
            raise CommandError("--mine needs --user.")
        if cache:
            check_folder(cache)
        recipe = checked_recipe(**{name: options[name] for name in Recipe.model_fields})
        splits = parsed_splits(options["split"])
        stems = output_stems(photos_in(photos, out), out, [".jpg"])
        labels = UserLabels(options["annotations"], options["category"])
        labels.check(list(stems))
        settings = Settings(
            recipe=recipe, splits=splits, format=options["format"], categories=labels.categories, user=user, mine=mine
        )
        folder = Folder(out, settings)
        folder.check_apart_from(stems)
        with folder.locked(), self.runtime.services():
            load_starter_pool()
            jobs.delete_abandoned()
            owner_id = getattr(owner_named(user), "pk", None)
            members = castable(pool_for(recipe, owner_id, mine).members, recipe)
            analyses = Analyses(cache or folder.state / "analyses")
            run = Run(folder, analyses, labels, recipe, splits, options["variants"], owner_id)
            try:
                run.make(stems, members)
            finally:
                if folder.dealt():
                    self._summarise(folder.summarise(), out)
        if run.failures:
            raise CommandError(f"{len(run.failures)} of {len(stems)} photos could not be used.")

    def _summarise(self, splits: list[Split], out: Path) -> None:
        for split in splits:
            counts = ", ".join(f"{title.lower()} {count:,}" for title, count in split.counts.items())
            self.stdout.write(f"{split.name}: {counts}.")
            if not split.records:
                self.stderr.write(
                    f"The split {split.name} is empty. Each split needs photos that no other has a copy of."
                )
        self.stdout.write(f"Report: {out / 'report.html'}")
