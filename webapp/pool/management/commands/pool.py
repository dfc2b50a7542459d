from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError as DjangoValidationError
from django.core.management import CommandError, CommandParser
from pydantic import ValidationError

from compositor.core.coco import annotations_of
from compositor.core.credits import CheckedCredit
from compositor.core.files import whole_file
from compositor.core.licences import Licence
from compositor.networks.catalogue import SIGLIP, fetch
from webapp.accounts.management.users import owner_named
from webapp.commands.base import PasserbyCommand, whole_number
from webapp.commands.outputs import check_file
from webapp.jobs.models import Job
from webapp.pool import archive, coco_sets, growing, intake
from webapp.pool.management.paths import files_in
from webapp.pool.models import Import, Segment
from webapp.pool.purge import purge
from webapp.pool.starter import load_starter_pool
from webapp.pool.tasks import embedding

_BY = "the command line"


class Command(PasserbyCommand):
    help = "Grow, export and look after the pool of people."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("import", help="Add photos, transparent PNGs, folders, ZIPs, archives or COCO sets.")
        add.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        add.add_argument("--licence", choices=[licence.value for licence in Licence], default=Licence.UNKNOWN.value)
        add.add_argument("--author", default="")
        add.add_argument("--source", default="", metavar="URL")
        add.add_argument("--images", type=Path, metavar="DIR", help="The photos of a COCO file (default: beside it).")
        add.add_argument("--user", help="Add them to this user's private people, and not to the common pool.")
        grow = actions.add_parser("grow", help="Fetch more people from COCO's host.")
        grow.add_argument(
            "--to",
            type=whole_number(1, growing.MAX_SIZE),
            default=growing.USUAL_SIZE,
            metavar="N",
            help="Default: %(default)s in all.",
        )
        actions.add_parser("list", help="Count the common pool, and list its imports.")
        for name, text in (("resume", "Go on with an import."), ("cancel", "Stop an import.")):
            actions.add_parser(name, help=text).add_argument("id", metavar="ID")
        actions.add_parser("export", help="Write the common pool as one archive.").add_argument("file", type=Path)
        actions.add_parser("embed", help="Bring embeddings and tags up to date after a new model.")
        actions.add_parser("purge", help="Remove a person for good, from every picture too.").add_argument("key")

    def check_outputs(self, options: dict[str, Any]) -> None:
        if options["action"] == "export":
            check_file(options["file"])

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        with self.runtime.services():
            load_starter_pool()
            getattr(self, f"_{action}")(**options)

    def _import(self, paths: list[Path], images: Path | None, user: str | None, **options: Any) -> None:
        try:
            credit = CheckedCredit(**{name: options[name] for name in CheckedCredit.model_fields})
        except ValidationError as error:
            raise CommandError(
                "--source must be an http or https URL, and --author one line; both up to 200."
            ) from error
        arrived = chain.from_iterable(_arrivals(path, images, credit) for path in paths)
        title = ", ".join(path.resolve().name for path in paths)
        self._announce_and_follow(intake.start(title, arrived, credit, owner_named(user), _BY))

    def _grow(self, to: int, **_: Any) -> None:
        if earlier := growing.unfinished():
            self.stdout.write("Going on with the growth that was begun earlier.")
            # Here, unlike in a job, a slow connection meets no time limit.
            fetch(SIGLIP)
            self._resume(str(earlier.id))
        plan = growing.Plan.to(to)
        if plan.people:
            self.stdout.write(f"Fetching {plan.people:,} people: about {plan.duration} and {plan.disk}.")
            fetch(SIGLIP)
            self._announce_and_follow(growing.start(plan, _BY))
        else:
            self.stdout.write(f"The pool has {to:,} people already.")

    def _list(self, **_: Any) -> None:
        counts = (f"{Segment.objects.common().filter(status=s).count():,} {s}" for s in Segment.Status.values)
        self.stdout.write(", ".join(counts))
        for batch in Import.objects.filter(owner=None):
            self.stdout.write("{id}  {status:9}  {finished}/{files} files  {title}".format(**intake.progress(batch)))

    def _resume(self, id: str, **_: Any) -> None:
        intake.resume(batch := _batch(id))
        self._follow(batch)

    def _cancel(self, id: str, **_: Any) -> None:
        intake.cancel(_batch(id))

    def _export(self, file: Path, **_: Any) -> None:
        with whole_file(file) as out:
            count = archive.write(out)
        self.stdout.write(f"Wrote {count:,} people to {file}")

    def _embed(self, **_: Any) -> None:
        total = embedding.queue_outdated()
        left = Job.objects.unfinished().filter(lane=embedding.LANE)
        self.runtime.work_off(embedding.LANE, "Embedding", lambda: (total - left.count(), total))

    def _purge(self, key: str, **_: Any) -> None:
        if not (segment := Segment.objects.common().filter(key=key).first()):
            raise CommandError(f"The common pool has no {key}.")
        purge(segment, _BY)

    def _announce_and_follow(self, batch: Import) -> None:
        self.stderr.write(f"If this is stopped, go on with: passerby pool resume {batch.id}", style_func=str)
        self._follow(batch)

    def _follow(self, batch: Import) -> None:
        def finished_and_total() -> tuple[int, int]:
            state = intake.progress(batch)
            return state["finished"], state["files"]

        self.runtime.work_off(batch.lane, "Importing", finished_and_total)
        for row in intake.skipped(batch):
            self.stdout.write("{file}: {reason}".format(**row))
        state = intake.progress(Import.objects.get(id=batch.id))
        self.stdout.write(f"Added {state['people']:,} people from {state['files']:,} files.")
        if batch.grown:
            approved = batch.segments.filter(status=Segment.Status.APPROVED).count()
            self.stdout.write(f"{approved:,} are approved.")
        if pending := batch.segments.filter(status=Segment.Status.PENDING).count():
            self.stdout.write(f"{pending:,} are waiting for review at /pool.")
        if state["status"] != "done":
            raise CommandError(f"The import was {state['status']} before its end.")


def _arrivals(path: Path, images: Path | None, credit: CheckedCredit) -> Iterator[intake.Arrival]:
    if path.suffix.lower() == ".json" and path.is_file():
        split = path.parent.parent / path.stem.removeprefix("instances_")
        yield from coco_sets.from_folder(path, images or (split if split.is_dir() else path.parent), credit)
    elif path.is_dir() and (annotations := annotations_of(path)):
        yield from coco_sets.from_folder(annotations, path, credit)
    elif path.is_dir() and (sets := sorted(path.glob("annotations/instances_*.json"))):
        for annotations in sets:
            yield from _arrivals(annotations, None, credit)
    else:
        yield from files_in(path)


def _batch(id: str) -> Import:
    try:
        return Import.objects.get(id=id)
    except (Import.DoesNotExist, DjangoValidationError) as error:
        raise CommandError(f"There is no import {id}. `passerby pool list` lists them.") from error
