"""Simulated participants, fifty at a time, through the real web server. test_statistics.py tests the intervals."""

import csv
import math
import random
import time
from collections import Counter, namedtuple
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from statistics import fmean

import httpx
import pytest

from tests.running import passerby
from tests.seeded_study import CONTROL, seed_on_the_site, seen

RATES = {"baseline1": 0.2, "paper": 0.4, "default": 0.65, "real": 0.85}
SPREAD = (-0.12, -0.06, 0, 0.06, 0.12)
"""Of each picture's rate about its condition's."""
PARTICIPANTS = 200
OPINIONS = 36
PICTURES = len(SPREAD)
PATIENCE = 15
"""Seconds."""

Answer = namedtuple("Answer", "condition picture counts real")


def take_part(url, number, kind, transport, draws):
    """The answers that they sent, or None if there was no place."""
    chance = random.Random(number)
    client = httpx.Client(base_url=url, timeout=60, transport=transport)
    id = {"PROLIFIC_PID": f"{kind}{number}"}

    def step(action, position=0, **fields):
        return client.post(action, json={"position": position, "page": "p", **fields}).raise_for_status().json()

    if client.get("", params=id).status_code == 409:
        return None
    client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
    if client.post("", params=id).status_code == 409:
        return None
    answers = []
    upcoming = step("resume")["next"]
    while upcoming and not (kind == "vanishing" and len(answers) == 5):
        position = upcoming[0]["position"]
        condition, truth, picture = seen(client.get(f"pictures/{position}").raise_for_status().content)
        is_test = condition != CONTROL
        late = kind == "slow" and is_test and position % 2 == 1
        counts = is_test and kind in {"honest", "slow"} and not late
        if counts:
            real = draws[condition, picture].random() < list(RATES.values())[condition] + SPREAD[picture]
        else:
            # Were these counted, they would raise the rates.
            real = truth or is_test or kind == "careless"
        assert step("show", position)["shown"]
        upcoming = step("answer", position, real=real, milliseconds=61_000 if late else 900)["next"]
        if chance.random() < 0.05:
            step("answer", position, real=not real, milliseconds=1)
        answers.append(Answer(condition, picture, counts, real))
    return answers


@pytest.mark.slow
def test_two_hundred_participants_fill_every_quota_and_give_back_their_rates(site, tmp_path):
    settings = {"pictures": PICTURES, "opinions": OPINIONS, "seconds": 60, "patience": PATIENCE / 60, "controls": 1}
    id, path = seed_on_the_site(kinds=list(RATES), id_parameter="PROLIFIC_PID", **settings)
    assert f"{site}{path}?" in passerby("study", "show", id).stdout
    kinds = random.Random(0).sample(["careless", "slow", "vanishing"] * 20 + ["honest"] * 40, 100) + ["honest"] * 100
    # Each picture has its own seeded draws, so that its answers hardly depend on which thread comes first.
    draws = {key: random.Random(str(key)) for key in product(range(len(RATES)), range(PICTURES))}
    sent = {}
    deadline = time.monotonic() + 300
    with httpx.HTTPTransport() as transport, ThreadPoolExecutor(50) as threads:
        while not sent or time.monotonic() < deadline:
            waiting = [n for n in range(PARTICIPANTS) if not sent.get(n)]
            sent |= zip(
                waiting,
                threads.map(lambda n: take_part(site + path, n, kinds[n], transport, draws), waiting),
                strict=True,
            )
            assert passerby("study", "export", id, "--out", tmp_path).returncode == 0
            judgments, table, payments = (
                list(csv.DictReader((tmp_path / f"{name}.csv").open(encoding="utf-8-sig")))
                for name in ("judgments", "table", "payments")
            )
            opinions = Counter(row["picture"] for row in judgments if row["counted"] == "1")
            if min(opinions.values()) >= OPINIONS:
                break

    answers = [answer for given in sent.values() for answer in given or []]
    assert (len(opinions), min(opinions.values())) == (len(RATES) * PICTURES, OPINIONS)
    assert Counter(row["answer"] for row in judgments) == Counter("real" if one.real else "fake" for one in answers)
    assert len({(row["participant"], row["picture"]) for row in judgments}) == len(judgments)
    outcomes = Counter((row["id"].rstrip("0123456789"), row["outcome"]) for row in payments)
    assert outcomes.total() == sum(map(bool, sent.values())) > 180
    assert {outcome: n for outcome, n in outcomes.items() if outcome[0] != "honest"} == {
        ("careless", "failed the controls"): 20,
        ("slow", "passed the controls"): 20,
        ("vanishing", "did not finish"): 20,
    }
    for condition, row in enumerate(table):
        counted = [answer for answer in answers if answer.counts and answer.condition == condition]
        share = fmean(fmean(one.real for one in counted if one.picture == picture) for picture in range(PICTURES))
        assert (int(row["opinions"]), float(row["share_real"])) == (len(counted), pytest.approx(share, abs=1e-4))
        rate = RATES[row["condition"]]
        assert abs(share - rate) < 3.5 * math.sqrt(rate * (1 - rate) / len(counted))
