import random
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import CommandError, CommandParser

from compositor.core.coco import CocoPhoto, annotations_of, read_set
from compositor.core.document import Credit
from compositor.core.files import write_whole
from compositor.core.licences import Licence
from webapp.commands.base import PasserbyCommand
from webapp.pool.intake import Arrival
from webapp.pool.management.paths import files_in
from webapp.pool.starter import load_starter_pool
from webapp.studies import exports, sessions, setup
from webapp.studies.forms import USUAL_KINDS, SettingsForm
from webapp.studies.models import KINDS, Study
from webapp.studies.results import Results

_STEERING = ("launch", "pause", "resume", "close")
_DISTANT = 0.15
_SPARE = 4
"""How many times the photos that a study needs are taken from a COCO set."""


class Command(PasserbyCommand):
    help = "Build, run and export real-or-fake studies."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        new = actions.add_parser("create", help="Build a study, ready to launch.")
        new.add_argument("title")
        for name in ("backgrounds", "real"):
            new.add_argument(f"--{name}", type=Path, nargs="+", metavar="PATH", help="Default: from PASSERBY_COCO_DIR.")
        new.add_argument("--conditions", dest="kinds", nargs="*", choices=list(KINDS), default=USUAL_KINDS)
        new.add_argument(
            "--uploaded", nargs=2, action="append", default=[], metavar=("NAME", "PATH"), help="Another system."
        )
        new.add_argument("--silhouettes", action="store_true")
        for name, field in SettingsForm.base_fields.items():
            if name not in {"title", "kinds", "silhouettes"}:
                usual = f" Default: {field.initial}." * isinstance(field.initial, int | float)
                text = f"{field.label}. {field.help_text}{usual}"
                new.add_argument(f"--{name.replace('_', '-')}", default=field.initial, help=text)
        actions.add_parser("list", help="List the studies.")
        for name in ("show", "build", *_STEERING):
            actions.add_parser(name, help=f"{name.capitalize()} a study.").add_argument("id", metavar="ID")
        export = actions.add_parser("export", help="Write the judgments, the table and the list for payment.")
        export.add_argument("id", metavar="ID")
        export.add_argument("--out", type=Path, required=True, metavar="DIR")
        forget = actions.add_parser("forget", help="Delete a participant's data.")
        forget.add_argument("id", metavar="ID")
        forget.add_argument("participant", help="Their panel id or pseudonym.")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        with self.runtime.services():
            if action == "list":
                for study in Study.objects.all():
                    self.stdout.write(f"{study.id}  {study.state:8} {study.title}")
                return
            study = _create(options) if action == "create" else _study(options["id"])
            if action in {"create", "build"}:
                self._build(study)
            elif action in _STEERING:
                setup.steer(study, action)
            elif action == "export":
                for name, write in exports.FILES.items():
                    write_whole(options["out"] / name, write(study).encode())
            elif action == "forget":
                if not (participant := sessions.named(study, options["participant"])):
                    raise CommandError("No participant has that id or pseudonym.")
                sessions.forget(participant)
            self._show(study)
            if action in {"create", "build"} and set(setup.obstacles(study)) - set(setup.choices_left(study)):
                raise CommandError(f"The study is not ready. Add photos at {study.get_absolute_url()}.")

    def _build(self, study: Study) -> None:
        def left() -> int:
            return max(setup.backgrounds_lacking(study), 0) + sum(len(setup.lacking(study, r)) for r in (True, False))

        setup.add(study, [], [])
        total = left()
        self.runtime.work_off(study.lane, "Making pictures", lambda: (total - left(), total))
        for material in study.materials.exclude(dropped=""):
            self.stdout.write(f"Dropped {material.name}: {material.dropped}")

    def _show(self, study: Study) -> None:
        self.stdout.write(f"{study.id}  {study.state}  {study.title}\nIts page is {study.get_absolute_url()}")
        if study.state == Study.State.DRAFT:
            needs = "It needs about {participants} participants, for {minutes} minutes each.".format(
                **setup.estimate(study)
            )
            ready = f"Ready to launch: passerby study launch {study.id}"
            self.stdout.write("\n".join([needs, *(setup.obstacles(study) or [ready])]))
            return
        self.stdout.write(f"Participants go to {study.link('http://127.0.0.1:8000')}")
        for row in Results(study).rows:
            score = f"{row.score.mean:.3f} ± {row.score.error:.3f}" if row.score else "no answers yet"
            self.stdout.write(f"  {row.condition.name:30} {score:16} {row.short} more participants needed")


def _create(options: dict[str, Any]) -> Study:
    form = SettingsForm(options)
    if not form.is_valid():
        raise CommandError(" ".join(f"{name.replace('_', '-')}: {errors[0]}" for name, errors in form.errors.items()))
    if any(not 0 < len(name) <= 60 for name, _ in options["uploaded"]):
        raise CommandError("The name of an uploaded condition has 1 to 60 letters.")
    study, coco = form.instance, settings.COCO_DIR
    splits = [folder for name in ("scenes", "train", "train2017") if coco and (folder := coco / name).is_dir()]
    if not (splits or (options["backgrounds"] and options["real"])):
        raise CommandError("Give --backgrounds and --real, or set PASSERBY_COCO_DIR.")
    most = _SPARE * (study.pictures + study.controls + 6)
    backgrounds = chain.from_iterable(_photos(path, 0, most) for path in options["backgrounds"] or splits)
    real = chain.from_iterable(_photos(path, study.people, most) for path in options["real"] or splits)
    load_starter_pool()
    uploaded: dict[str, Any] = {name: files_in(Path(path)) for name, path in options["uploaded"]}
    return setup.create(study, options["kinds"], backgrounds, real, uploaded)


def _photos(path: Path, people: int, most: int) -> Iterator[Arrival]:
    """From a split of COCO: photos with nobody but distant people, or with whole ones; never under NoDerivs."""
    if not (annotations := annotations_of(path)):
        return files_in(path)

    def suits(photo: CocoPhoto) -> bool:
        width, height = photo.size
        if not people:
            return all(person.box.height < _DISTANT * height for person in photo.people)
        whole = [p for p in photo.people if p.is_whole and 0.2 * height < p.box.height < 0.7 * width]
        return people <= len(whole) and len(photo.people) <= people + 2

    photos = [photo for photo in read_set(annotations, path) if photo.licence is not Licence.NO_DERIVS and suits(photo)]
    random.Random(0).shuffle(photos)
    credited = ((photo.path, Credit(source=photo.source, licence=photo.licence)) for photo in islice(photos, most))
    return (Arrival(file.name, 0, file.read_bytes, credit=credit) for file, credit in credited)


def _study(id: str) -> Study:
    try:
        return Study.objects.get(id=id)
    except (Study.DoesNotExist, ValidationError) as error:
        raise CommandError(f"There is no study {id}. `passerby study list` lists them.") from error
