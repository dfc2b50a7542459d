"""Simulated participants, fifty at a time, through the real web server."""

import csv
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count, product

import httpx

from tests.running import passerby
from tests.seeded_study import CONTROL, seed_on_the_site, seen

RATES = {"baseline1": 0.2, "paper": 0.4, "default": 0.65, "real": 0.85}
SPREAD = (-0.12, -0.06, 0, 0.06, 0.12)
"""Of each picture's rate about its condition's."""
PARTICIPANTS, OPINIONS, PICTURES = 200, 36, 5
PATIENCE = 15
"""Seconds."""


def take_part(url, number, kind, transport, turns):
    """How many of each answer were sent; None if there was no place."""
    chance, client = random.Random(number), httpx.Client(base_url=url, timeout=60, transport=transport)

    def step(action, position=0, **fields):
        return client.post(action, json={"position": position, "page": "p", **fields}).raise_for_status().json()

    client.get("", params=(id := {"PROLIFIC_PID": f"{kind}{number}"})).raise_for_status()
    client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
    if client.post("", params=id).status_code == 409:
        return None
    sent, ahead = Counter(), step("resume")["next"]
    while ahead and not (kind == "vanishing" and sent.total() == 5):
        position = ahead[0]["position"]
        condition, real, picture = seen(client.get(f"pictures/{position}").raise_for_status().content)
        late = kind == "slow" and condition != CONTROL and position % 2
        if condition != CONTROL:
            # Those who should count answer from an even sequence, so that luck cannot fail the test. Others say "real".
            counts = kind in {"honest", "slow"} and not late
            rate = list(RATES.values())[condition] + SPREAD[picture]
            real = not counts or (next(turns[condition, picture]) + 0.5) * 0.618034 % 1 < rate
        assert step("show", position)["shown"]
        said = {"real": real or kind == "careless", "milliseconds": 61_000 if late else 900}
        ahead = step("answer", position, **said)["next"]
        if chance.random() < 0.05:
            step("answer", position, real=not said["real"], milliseconds=1)
        sent["real" if said["real"] else "fake"] += 1
    return sent


def test_two_hundred_participants_fill_every_quota_and_give_back_their_rates(site, tmp_path):
    settings = {"pictures": PICTURES, "opinions": OPINIONS, "seconds": 60, "patience": PATIENCE / 60, "controls": 1}
    id, path = seed_on_the_site(kinds=list(RATES), id_parameter="PROLIFIC_PID", **settings)
    kinds = random.Random(0).sample(["careless", "slow", "vanishing"] * 20 + ["honest"] * 40, 100) + ["honest"] * 100
    sent, start, turns = {}, time.monotonic(), {key: count() for key in product(range(len(RATES)), range(PICTURES))}
    with httpx.HTTPTransport() as transport, ThreadPoolExecutor(50) as threads:
        while not sent or time.monotonic() - start < 300:
            waiting = [n for n in range(PARTICIPANTS) if not sent.get(n)]
            sent |= zip(
                waiting,
                threads.map(lambda n: take_part(site + path, n, kinds[n], transport, turns), waiting),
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

    assert (len(opinions), min(opinions.values())) == (len(RATES) * PICTURES, OPINIONS)
    assert Counter(row["answer"] for row in judgments) == sum(filter(None, sent.values()), Counter())
    assert len({(row["participant"], row["picture"]) for row in judgments}) == len(judgments)
    outcomes = Counter((row["id"].rstrip("0123456789"), row["outcome"]) for row in payments)
    assert outcomes.total() == sum(map(bool, sent.values())) > 180
    assert {outcome: n for outcome, n in outcomes.items() if outcome[0] != "honest"} == {
        ("careless", "failed the controls"): 20,
        ("slow", "passed the controls"): 20,
        ("vanishing", "did not finish"): 20,
    }
    for row in table:
        assert float(row["low"]) < RATES[row["condition"]] < float(row["high"])
        assert abs(float(row["share_real"]) - RATES[row["condition"]]) < 0.03
