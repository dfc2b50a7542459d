"""What a study has found so far."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Count, F, Q, QuerySet

from webapp.studies import sessions, statistics
from webapp.studies.models import Condition, Participant, Stimulus, Study, Trial
from webapp.studies.statistics import Comparison, Score

PUBLISHED = {
    "baseline1": ((0.176, 0.054), (0.402, 0.100)),
    "baseline2": ((0.200, 0.059), (0.442, 0.117)),
    "baseline3": ((0.276, 0.064), (0.505, 0.109)),
    "paper": ((0.440, 0.078), (0.567, 0.110)),
    "best8": ((0.517, 0.075), (0.742, 0.107)),
    "real": ((0.898, 0.041), (0.864, 0.075)),
}
"""Table 2 of Tan et al., as mean and error: textured, then silhouettes."""


class Row(NamedTuple):
    condition: Condition
    pictures: list[dict[str, Any]]
    """From most to least convincing: each `stimulus`, its `name`, its `opinions`, and their `yes` and `share` real."""
    score: Score | None
    participants: int
    needed: int
    """How many more participants must pass."""
    published: tuple[float, float] | None

    @property
    def opinions(self) -> int:
        return sum(picture["opinions"] for picture in self.pictures)


@dataclass
class Results:
    study: Study

    @cached_property
    def rows(self) -> list[Row]:
        """One for each condition."""
        needed = sessions.shortfall(self.study)
        passed = self._participants.filter(status=Participant.Status.PASSED)
        rows = []
        for condition in self.study.conditions.all():
            pictures = self._pictures(condition)
            score = statistics.score([picture["share"] for picture in pictures]) if pictures else None
            participants = passed.filter(condition=condition).count()
            rows.append(Row(condition, pictures, score, participants, needed[condition.pk], self._published(condition)))
        return rows

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return statistics.comparisons({row.condition.name: [p["share"] for p in row.pictures] for row in self.rows})

    @property
    def is_complete(self) -> bool:
        return not any(row.needed for row in self.rows)

    @cached_property
    def present(self) -> int:
        return sessions.present(self.study).count()

    @cached_property
    def exclusions(self) -> list[tuple[str, int]]:
        """Each reason for which participants or answers were left out, and how many."""
        left_out = self._participants.exclude(status=Participant.Status.PASSED)
        if self.study.state != Study.State.CLOSED:
            left_out = left_out.exclude(id__in=sessions.present(self.study))
        counts = Counter(left_out.values_list("status", flat=True))
        found = [(f"Participants who {Participant.Status(status).label}", n) for status, n in sorted(counts.items())]
        tests = Trial.objects.filter(
            participant__in=self._participants.filter(status=Participant.Status.PASSED),
            stimulus__role=Stimulus.Role.TEST,
        )
        late = tests.filter(in_time=False).exclude(stimulus__file="")
        found += [
            ("Answers that came late", late.exclude(real=None).count()),
            ("Pictures that timed out, or were lost to a reload", late.filter(real=None).count()),
            ("Answers on pictures that a purge withdrew", tests.filter(stimulus__file="").exclude(real=None).count()),
        ]
        return [(reason, count) for reason, count in found if count]

    @property
    def _participants(self) -> QuerySet[Participant]:
        return self.study.participants.filter(preview=False)

    def _pictures(self, condition: Condition) -> list[dict[str, Any]]:
        judgments = sessions.counted(self.study).filter(stimulus__condition=condition)
        by_picture = judgments.values("stimulus", name=F("stimulus__material__name")).order_by("stimulus")
        tallies = by_picture.annotate(opinions=Count("id"), yes=Count("id", filter=Q(real=True)))
        pictures = [{**tally, "share": tally["yes"] / tally["opinions"]} for tally in tallies]
        return sorted(pictures, key=lambda picture: -picture["share"])

    def _published(self, condition: Condition) -> tuple[float, float] | None:
        if condition.kind not in PUBLISHED:
            return None
        textured, silhouettes = PUBLISHED[condition.kind]
        return silhouettes if self.study.silhouettes else textured
