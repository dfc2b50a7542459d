"""The automatic curator on the reviewed people of `val`, as an import cut them out."""

from compositor.people.curator import judge
from compositor.people.evidence import Evidence
from compositor.research.evaluation.data import EvaluationData
from compositor.research.evaluation.statistics import Table, share_with_interval
from compositor.research.training.curator import VERDICTS, reviewed_in


def measure(data: EvaluationData) -> Table:
    if not (people := reviewed_in(data.val, data.networks)):
        return {}
    ours = [judge(Evidence(*one)) for one in zip(*people.seen, strict=True)]
    rows = list(zip(people.photos, people.verdicts, people.screened, ours, strict=True))
    samples = {
        "Approved, of the good": [(photo, found.approved) for photo, true, _, found in rows if true == "good"],
        "Good, of the approved": [
            (photo, true == "good") for photo, true, screened, found in rows if screened and found.approved
        ],
    }
    for name, verdict in VERDICTS.items():
        samples[f"Flagged “{name}”, of those who are"] = [
            (photo, name in found.concerns) for photo, true, _, found in rows if true == verdict
        ]
    return {title: {"val": share_with_interval(found)} for title, found in samples.items()}
