from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser

from compositor.core.coco import read_split
from compositor.who.manifest import Manifest
from webapp.commands.base import PasserbyCommand, add_coco_argument, whole_number
from webapp.pool.database import DatabasePool
from webapp.pool.starter import load_starter_pool
from workers.services.shared import services


class Command(PasserbyCommand):
    help = "Measure every method on COCO's val split. Writes report.html and figures.json."

    def add_arguments(self, parser: CommandParser) -> None:
        add_coco_argument(parser)
        parser.add_argument("--out", type=Path, default=Path("evaluation"), metavar="DIR", help="Default: evaluation.")
        parser.add_argument("--photos", type=Path, nargs="+", default=[], metavar="PHOTO", help="More backgrounds.")
        parser.add_argument(
            "--limit", type=whole_number(1, 10**6), metavar="N", help="Use only N photos of each split."
        )
        parser.add_argument("--data", type=Path, metavar="DIR", help="For clothes: the folder of the other data sets.")
        parser.add_argument("--only", metavar="NAME,...", help="Run only these measures, such as critic,heights.")

    def handle(
        self, *args: Any, coco: Path, out: Path, photos: list[Path], limit: int | None, only: str | None, **options: Any
    ) -> None:
        from compositor.research.clothing import Clothing
        from compositor.research.evaluation import report
        from compositor.research.evaluation.data import EvaluationData
        from compositor.research.evaluation.measures import MEASURES, USUAL, Inputs

        names = list(dict.fromkeys(USUAL if only is None else only.split(",")))
        for name in names:
            if name not in MEASURES:
                raise CommandError(f"There is no measure named {name}. Choose from {', '.join(MEASURES)}.")
        clothing = Clothing(options["data"]) if options["data"] or (only and "clothes" in names) else None
        data = EvaluationData(coco, settings.PASSERBY_HOME / "cache", Manifest(settings.STARTER_DIR), limit)
        # The full download has no `scenes`, so its people-free val photos stand in.
        scenes = (
            read_split(coco, "scenes") if (coco / "scenes").is_dir() else [p for p in data.val if not p.people][:40]
        )
        with services():
            load_starter_pool()
            inputs = Inputs(data, DatabasePool(), [scene.path for scene in scenes[:limit]], photos, clothing)
            findings = report.evaluate(inputs, out, names)
        for heading, (columns, *rows) in report.text_tables(findings).items():
            self.stdout.write(f"\n{heading}")
            for title, *cells in rows:
                named = (f"{name} {cell}" for name, cell in zip(columns[1:], cells, strict=True) if cell)
                self.stdout.write(f"  {title}\n      {'   '.join(named)}")
        self.stdout.write(f"The report is {out / 'report.html'}")
