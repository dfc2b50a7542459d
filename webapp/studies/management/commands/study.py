import random
from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import CommandError, CommandParser
from django.forms import model_to_dict

from compositor.core.coco import CocoPhoto, annotations_of, read_set
from compositor.core.document import Credit
from compositor.core.files import write_whole
from compositor.core.licences import Licence
from webapp.commands.base import PasserbyCommand
from webapp.pool.intake import Arrival
from webapp.pool.management.paths import files_in
from webapp.pool.starter import load_starter_pool
from webapp.studies import exports, plan, sessions, setup
from webapp.studies.forms import PROTOCOL, RECRUITING, SettingsForm
from webapp.studies.models import EXAMPLES, KINDS, LONGEST_NAME, PRACTICE, Study
from webapp.studies.results import Results

# Rules of thumb, for choosing photos from a split of COCO.
_DISTANT_HEIGHT = 0.15
"""Nobody in a background is taller than this share of the photo's height."""
_LEAST_HEIGHT = 0.2
"""Of someone in a real photo, as a share of its height."""
_MOST_HEIGHT = 0.7
"""As a share of the photo's width, so that they fit in a 4:3 crop."""
_MOST_BYSTANDERS = 2
_SPARE_FACTOR = 4
"""How many times the photos that a study needs are taken."""


class Command(PasserbyCommand):
    help = "Build, run and export real-or-fake studies."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        def on_a_study(action: str, help: str) -> ArgumentParser:
            subparser = actions.add_parser(action, help=help)
            subparser.add_argument("id", metavar="ID")
            return subparser

        create = actions.add_parser("create", help="Build a study, ready to launch.")
        create.add_argument("title")
        _add_design_arguments(create, is_new=True)
        edit = on_a_study("edit", "Give a draft more photos or other settings, and build what it then lacks.")
        edit.add_argument("--title")
        _add_design_arguments(edit, is_new=False)
        edit.add_argument("--remove", nargs="+", default=[], metavar="NAME", help="Other systems to take out.")
        actions.add_parser("list", help="List the studies.")
        for action in ("show", "build", *setup.TRANSITIONS):
            on_a_study(action, f"{action.capitalize()} a study.")
        export = on_a_study("export", "Write the judgments, the table and the list for payment.")
        export.add_argument("--out", type=Path, required=True, metavar="DIR")
        forget = on_a_study("forget", "Delete a participant's answers and id.")
        forget.add_argument("participant", help="Their panel id or pseudonym.")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        with self.runtime.services():
            if action == "list":
                for study in Study.objects.all():
                    self.stdout.write(f"{study.id}  {study.state:8} {study.title}")
                return
            study = _create(options) if action == "create" else _study(options["id"])
            if action == "edit":
                study = setup.change(study, _changes(study, options))
            elif action in setup.TRANSITIONS:
                setup.transition(study, action)
            elif action == "export":
                for name, write in exports.FILES.items():
                    write_whole(options["out"] / name, write(study).encode())
            elif action == "forget":
                if not (participant := sessions.find(study, options["participant"])):
                    raise CommandError("No participant has that id or pseudonym.")
                sessions.forget(participant)
            if action in {"create", "edit", "build"}:
                self._build(study)
            else:
                self._show(study)

    def _build(self, study: Study) -> None:
        setup.build(study)
        total = plan.steps_left(study)
        self.runtime.work_off(study.lane, "Making pictures", lambda: (total - plan.steps_left(study), total))
        for material in study.materials.exclude(dropped=""):
            self.stdout.write(f"Dropped {material.name}: {material.dropped}")
        self._show(study)
        if plan.shortages(study):
            raise CommandError(f"The study is not ready. Add photos on its page, or: passerby study edit {study.id}")

    def _show(self, study: Study) -> None:
        self.stdout.write(f"{study.id}  {study.state}  {study.title}\nIts page is {study.get_absolute_url()}")
        if study.state == Study.State.DRAFT:
            estimate = plan.estimate(study)
            self.stdout.write(
                f"It needs about {estimate.participants} participants, for {estimate.minutes} minutes each."
            )
            for line in plan.obstacles(study) or [f"Ready to launch: passerby study launch {study.id}"]:
                self.stdout.write(line)
            return
        site = settings.PUBLIC_URL or self.runtime.site_url()
        where = "" if site else ", at the address that `passerby up` prints"
        self.stdout.write(f"Participants go to {study.link(site)}{where}")
        for row in Results(study).rows:
            score = f"{row.score.mean:.3f} ± {row.score.error:.3f}" if row.score else "no answers yet"
            self.stdout.write(f"  {row.condition.name:30} {score:16} {row.needed} more participants needed")


def _add_design_arguments(parser: ArgumentParser, is_new: bool) -> None:
    """A setting that is not given is None."""
    source = "Default: from PASSERBY_COCO_DIR." if is_new else "More photos."
    for name in ("backgrounds", "real"):
        parser.add_argument(f"--{name}", type=Path, nargs="+", default=[], metavar="PATH", help=source)
    parser.add_argument("--conditions", dest="kinds", nargs="*", choices=list(KINDS))
    parser.add_argument(
        "--uploaded", nargs=2, action="append", default=[], metavar=("NAME", "PATH"), help="Another system's pictures."
    )
    parser.add_argument("--silhouettes", action=BooleanOptionalAction, help="Fill the people with white.")
    for name in (*PROTOCOL, *RECRUITING):
        field = SettingsForm.base_fields[name]
        help = f"{field.label}. {field.help_text}"
        if is_new and isinstance(field.initial, int | float):
            help += f" Default: {field.initial}."
        parser.add_argument(f"--{name.replace('_', '-')}", help=help)


def _create(options: dict[str, Any]) -> Study:
    coco = settings.COCO_DIR
    splits = [folder for name in ("scenes", "train", "train2017") if coco and (folder := coco / name).is_dir()]
    photos = {name: options[name] or splits for name in ("backgrounds", "real")}
    changes = _changes(None, options | photos)
    if not all(photos.values()):
        raise CommandError("Give --backgrounds and --real, or set PASSERBY_COCO_DIR.")
    load_starter_pool()
    return setup.create(changes)


def _changes(study: Study | None, options: dict[str, Any]) -> setup.Changes:
    """The checked options. Settings that they leave out are those of `study`, or for a new one the defaults."""
    if study:
        values = model_to_dict(study) | {"kinds": study.kinds}
    else:
        values = {name: field.initial for name, field in SettingsForm.base_fields.items()}
    form = SettingsForm(values | {name: value for name, value in options.items() if value is not None})
    if not form.is_valid():
        raise CommandError(" ".join(f"{name.replace('_', '-')}: {errors[0]}" for name, errors in form.errors.items()))
    uploaded: dict[str, Iterable[Arrival]] = {}
    for name, path in options["uploaded"]:
        if not 0 < len(name) <= LONGEST_NAME:
            raise CommandError(f"The name of another system has 1 to {LONGEST_NAME} letters.")
        uploaded[name] = chain(uploaded.get(name, ()), files_in(Path(path)))
    wanted = form.instance
    most = _SPARE_FACTOR * (wanted.pictures + wanted.controls + PRACTICE + EXAMPLES)
    return setup.Changes(
        settings=form.settings(),
        kinds=form.cleaned_data["kinds"],
        backgrounds=chain.from_iterable(_photos(path, 0, most) for path in options["backgrounds"]),
        real=chain.from_iterable(_photos(path, wanted.people, most) for path in options["real"]),
        uploaded=uploaded,
        removed=options.get("remove", []),
    )


def _photos(path: Path, people: int, most: int) -> Iterator[Arrival]:
    """The files at a path. From a split of COCO: at `most` so many that suit, and none under NoDerivs."""
    if not (annotations := annotations_of(path)):
        return files_in(path)
    photos = [
        one for one in read_set(annotations, path) if one.licence is not Licence.NO_DERIVS and _suits(one, people)
    ]
    random.Random(0).shuffle(photos)
    return (
        Arrival(photo.path.name, 0, photo.path.read_bytes, credit=Credit(source=photo.source, licence=photo.licence))
        for photo in photos[:most]
    )


def _suits(photo: CocoPhoto, people: int) -> bool:
    """Whether it shows this many whole people; or for 0, nobody but distant ones."""
    width, height = photo.size
    if not people:
        return all(person.box.height < _DISTANT_HEIGHT * height for person in photo.people)
    whole = [
        one for one in photo.people if one.is_whole and _LEAST_HEIGHT * height < one.box.height < _MOST_HEIGHT * width
    ]
    return people <= len(whole) and len(photo.people) <= people + _MOST_BYSTANDERS


def _study(id: str) -> Study:
    try:
        return Study.objects.get(id=id)
    except (Study.DoesNotExist, ValidationError) as error:
        raise CommandError(f"There is no study {id}. `passerby study list` lists them.") from error
