"""A study's results as files."""

import csv
import io
from collections.abc import Callable, Iterable
from typing import Any

from webapp.studies import sessions
from webapp.studies.models import Study, Trial
from webapp.studies.results import Results
from webapp.studies.statistics import Score

_VERDICTS = {True: "real", False: "fake", None: ""}
_LATEX = {
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"},
}


def judgments(study: Study) -> str:
    """A row for each picture that was shown to a participant, who is named by their pseudonym."""
    trials = Trial.objects.filter(participant__study=study, participant__preview=False).exclude(shown=None)
    trials = trials.select_related("participant__condition", "stimulus__material").order_by("participant", "position")
    counted = set(sessions.counted(study).values_list("id", flat=True))
    rows = (
        [
            str(trial.participant),
            trial.participant.status,
            trial.participant.condition.name,
            trial.position + 1,
            str(trial.stimulus_id),
            trial.stimulus.material.name,
            trial.stimulus.role,
            _VERDICTS[trial.stimulus.real],
            _VERDICTS[trial.real],
            trial.milliseconds,
            trial.server_milliseconds,
            int(trial.in_time),
            int(trial.pk in counted),
        ]
        for trial in trials.iterator(2000)
    )
    head = "participant status condition position picture photo role truth answer ms server_ms in_time counted"
    return _csv(head.split(), rows)


def payments(study: Study) -> str:
    """The only file with panel ids. It has no pseudonym or condition, and is sorted by id."""
    participants = study.participants.filter(preview=False).exclude(panel_id="").order_by("panel_id")
    rows = ([one.panel_id, one.panel_session, int(one.has_finished), one.get_status_display()] for one in participants)
    return _csv(["id", "session", "finished", "outcome"], rows)


def table(study: Study) -> str:
    """A row for each condition, with its score and the paper's."""
    rows = []
    for row in Results(study).rows:
        score = [round(value, 4) for value in row.score] if row.score else [None] * len(Score._fields)
        published = row.published or (None, None)
        rows.append([row.condition.name, len(row.pictures), row.opinions, row.participants, *score, *published])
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
