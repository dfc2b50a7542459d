"""A study's results as files."""

import csv
import io
from collections.abc import Callable, Iterable
from typing import Any

from webapp.studies import sessions
from webapp.studies.models import Participant, Study, Trial
from webapp.studies.results import Results

_LATEX = {
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"},
}


def judgments(study: Study) -> str:
    trials = Trial.objects.filter(participant__study=study, participant__preview=False).exclude(shown=None)
    trials = trials.select_related("participant__condition", "stimulus__material").order_by("participant", "position")
    counted, word = set(sessions.counted(study).values_list("id", flat=True)), {True: "real", False: "fake", None: ""}
    rows = (
        [
            *(str(t.participant), t.participant.status, t.participant.condition.name, t.position + 1),
            *(str(t.stimulus_id), t.stimulus.material.name, t.stimulus.role, word[t.stimulus.real], word[t.real]),
            *(t.milliseconds, t.server_milliseconds, int(t.in_time), int(t.pk in counted)),
        ]
        for t in trials.iterator(2000)
    )
    head = "participant status condition position picture photo role truth answer ms server_ms in_time counted"
    return _csv(head.split(), rows)


def payments(study: Study) -> str:
    """The only file with panel ids. It has no pseudonym or condition, and is sorted by id."""
    people = study.participants.filter(preview=False).exclude(panel_id="").order_by("panel_id")
    rows = (
        [p.panel_id, p.panel_session, int(p.status != Participant.Status.ACTIVE), p.get_status_display()]
        for p in people
    )
    return _csv(["id", "session", "finished", "outcome"], rows)


def table(study: Study) -> str:
    rows = (
        [
            *(row.condition.name, len(row.pictures), row.opinions, row.participants),
            *([round(value, 4) for value in row.score] if row.score else [None] * 4),
            *(row.published or (None, None)),
        ]
        for row in Results(study).rows
    )
    head = "condition pictures opinions participants share_real standard_error low high paper paper_error"
    return _csv(head.split(), rows)


def tests(study: Study) -> str:
    return _csv(["first", "second", "t", "p", "p_holm"], Results(study).comparisons)


def latex(study: Study) -> str:
    def cell(pair: Any) -> str:
        return f"${pair[0]:.3f} \\pm {pair[1]:.3f}$" if pair else "--"

    lines = [
        f"{row.condition.name.translate(str.maketrans(_LATEX))} & {cell(row.score)} & {cell(row.published)} \\\\"
        for row in Results(study).rows
    ]
    head = f"Model & Share judged real ({'silhouette' if study.silhouettes else 'textured'}) & Tan et al. \\\\"
    return "\n".join([r"\begin{tabular}{lcc}", r"\hline", head, r"\hline", *lines, r"\hline", r"\end{tabular}", ""])


FILES: dict[str, Callable[[Study], str]] = {
    "judgments.csv": judgments,
    "table.csv": table,
    "table.tex": latex,
    "tests.csv": tests,
    "payments.csv": payments,
}


def _csv(head: list[str], rows: Iterable[Iterable[Any]]) -> str:
    """With a byte order mark, for Excel. Text that a spreadsheet would take for a formula gets an apostrophe."""

    def inert(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@＝＋－＠")) else value

    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([head, *([inert(value) for value in row] for row in rows)])
    return "\ufeff" + text.getvalue()
