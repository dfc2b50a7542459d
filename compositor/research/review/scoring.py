"""Checks reviewers' answers against their decks' keys, and sums them up."""

import csv
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple, TypedDict

import numpy as np

from compositor.research.evaluation.statistics import Estimate, estimate_with_interval, share_with_interval
from compositor.research.review.deck import CUES, PAIRS, Key, KeyEntry, ReviewError, read_deck

_UNDECIDED = 50
_SCORES = {str(score) for score in range(101)}
_SIDES = {"left", "right"}


class Verdict(NamedTuple):
    picture: KeyEntry
    answer: str
    """A score from 0 to 100 or, for a pair, a side."""
    cue: str


class Summary(TypedDict):
    figures: dict[str, Estimate | None]
    cues: dict[str, dict[str, int]]
    """Counts under each heading, the commonest first."""


def score(key_files: list[Path]) -> dict[str, dict[str, Summary]]:
    """By test, and then by kind of picture. Decks of one test are pooled, as are several reviewers of one deck."""
    by_test: dict[str, list[Verdict]] = defaultdict(list)
    for key_file in dict.fromkeys(path.resolve() for path in key_files):
        key, folder = read_deck(key_file)
        files = sorted(folder.glob("answers*.csv"))
        if not files:
            raise ReviewError(f"{folder} has no answers-{key.code}.csv yet.")
        for file in files:
            by_test[key.test] += read_answers(file, key)
    return {test: _pairs(verdicts) if test == PAIRS else _singles(verdicts) for test, verdicts in by_test.items()}


def read_answers(file: Path, key: Key) -> list[Verdict]:
    """One verdict for each picture of the deck. Anything missing, repeated or out of range is an error."""
    if not file.name.startswith(f"answers-{key.code}"):
        raise ReviewError(f"{file} is not for these pictures, whose answers go in answers-{key.code}.csv.")
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines()
        rows = [[cell.strip().lower() for cell in row] for row in csv.reader(lines)]
    except (UnicodeDecodeError, csv.Error) as error:
        raise ReviewError(f"{file} is not a CSV file in UTF-8: {error}") from error
    if key.test == PAIRS:
        column = "choice"
        allowed = _SIDES
        rule = "left or right"
    else:
        column = "score"
        allowed = _SCORES
        rule = "a whole number from 0 to 100"
    if rows[:1] != [["picture", column, "cue"]]:
        raise ReviewError(f"{file} must start with the line picture,{column},cue.")

    entries = {str(number): entry for number, entry in enumerate(key.pictures, 1)}
    verdicts: dict[str, Verdict] = {}
    for line, row in enumerate(rows[1:], 2):
        if not any(row):
            continue
        where = f"{file}, line {line}"
        if len(row) != 3:
            raise ReviewError(f"{where}: give the picture, the {column} and one cue.")
        name, answer, cue = row
        number = Path(name).stem.lstrip("0")
        if number not in entries:
            raise ReviewError(f"{where}: there is no picture {name!r}.")
        if number in verdicts:
            raise ReviewError(f"{where}: picture {number} has an answer already.")
        if answer not in allowed:
            raise ReviewError(f"{where}: the {column} must be {rule}.")
        if cue not in CUES:
            raise ReviewError(f"{where}: the cue must be one of {', '.join(CUES)}.")
        verdicts[number] = Verdict(entries[number], answer, cue)
    if missing := [number for number in entries if number not in verdicts]:
        raise ReviewError(f"{file} has no answer for these pictures: {', '.join(missing)}.")
    return list(verdicts.values())


def _singles(verdicts: list[Verdict]) -> dict[str, Summary]:
    summaries = {}
    for truth, title in (("composite", "composites"), ("real", "real photos")):
        own = [verdict for verdict in verdicts if verdict.picture.truth == truth]
        scores = [(verdict.picture.source, int(verdict.answer)) for verdict in own]
        figures = {
            "mean score": estimate_with_interval(scores, np.mean),
            "share above 50": share_with_interval((source, value > _UNDECIDED) for source, value in scores),
        }
        summaries[title] = Summary(figures=figures, cues={"cues": _cue_counts(own)})
    return summaries


def _pairs(verdicts: list[Verdict]) -> dict[str, Summary]:
    won = [verdict for verdict in verdicts if verdict.answer == verdict.picture.truth]
    lost = [verdict for verdict in verdicts if verdict.answer != verdict.picture.truth]
    preferred = share_with_interval((v.picture.source, v.answer == v.picture.truth) for v in verdicts)
    cues = {"cues against the new": _cue_counts(lost), "cues against the old": _cue_counts(won)}
    return {"new version": Summary(figures={"share preferred": preferred}, cues=cues)}


def _cue_counts(verdicts: list[Verdict]) -> dict[str, int]:
    return dict(Counter(verdict.cue for verdict in verdicts).most_common())
