"""Runs measures, and writes `report.html` and `figures.json`."""

import json
from collections.abc import Iterable
from html import escape
from pathlib import Path

from compositor.core.files import write_whole
from compositor.research.evaluation import illustrations
from compositor.research.evaluation.boxes import PUBLISHED
from compositor.research.evaluation.data import COLUMNS, EvaluationData
from compositor.research.evaluation.measures import MEASURES, ROWS, USUAL, Findings, Inputs
from compositor.research.evaluation.statistics import Table, formatted

_STYLE = """body{font:15px/1.5 system-ui,sans-serif;margin:2em auto;max-width:1400px;padding:0 1em}
table{border-collapse:collapse;width:100%}td,th{padding:4px 8px;border-bottom:1px solid #ddd;text-align:left}
img{max-width:100%}.sheet{table-layout:fixed}.sheet td{padding:2px}"""


def evaluate(inputs: Inputs, out: Path, only: Iterable[str] = USUAL) -> Findings:
    """Run the named measures, write the two files into `out`, and return what was found."""
    findings = Findings()
    for name in only:
        found = MEASURES[name](inputs)
        findings.figures |= found.figures
        findings.tables |= found.tables
        findings.illustrations |= found.illustrations
    content = {
        "photos": len(inputs.data.val),
        "skipped": inputs.data.skipped,
        "published": PUBLISHED,
        "figures": findings.figures,
        "tables": findings.tables,
    }
    write_whole(out / "figures.json", json.dumps(content, indent=2).encode())
    write_whole(out / "report.html", _page(inputs.data, findings).encode())
    return findings


def text_tables(findings: Findings) -> dict[str, list[list[str]]]:
    """Each table by title, as rows of text. The first row and the first column hold the headings."""
    tables = {title: _text_table(table) for title, table in findings.tables.items()}
    methods = [
        [title, *(formatted(findings.figures[key].get(name), form) for name in COLUMNS)]
        for key, (title, form) in ROWS.items()
        if key in findings.figures
    ]
    return {"Methods": [["", *COLUMNS.values()], *methods], **tables} if methods else tables


def _text_table(table: Table) -> list[list[str]]:
    columns = list(dict.fromkeys(name for row in table.values() for name in row))
    body = [[title, *(formatted(row.get(name), ".3f") for name in columns)] for title, row in table.items()]
    return [["", *columns], *body]


def _page(data: EvaluationData, findings: Findings) -> str:
    sections = {}
    for title, rows in text_tables(findings).items():
        head, *body = ([escape(cell) for cell in row] for row in rows)
        sections[title] = illustrations.table(head, body)
    sections |= findings.illustrations
    content = "\n".join(f"<h2>{escape(title)}</h2>{html}" for title, html in sections.items())
    return f"""<!doctype html><html lang="en"><meta charset="utf-8"><title>Passerby evaluation</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><style>{_STYLE}</style>
<h1>Passerby evaluation</h1>
<p>On {len(data.val)} photos of val; {data.skipped} were skipped because they were trained on or are in the pool.
Brackets give 95% bootstrap intervals over photos, then the number of samples. The prior never sees the photo.</p>
{content}"""
