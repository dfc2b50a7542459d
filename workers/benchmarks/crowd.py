"""Times the editor's requests for 200 people in a 4K picture."""

from collections.abc import Iterator

from workers.benchmarks.common import Setup, Stopwatch, Table, edited, finished, new_user, serving, submit

PEOPLE = 200
_MEGAPIXELS = 3840 * 2160 / 1e6
_FROM_ABOVE = {"horizon": 0, "camera_height": 20}
"""Said of the photo, so that it has room for them all."""


def run(setup: Setup) -> Iterator[Table]:
    stage = Stopwatch()
    content = setup.at(_MEGAPIXELS)
    with serving() as url, new_user(url) as client:
        for seed in range(2):
            with stage("upload to full JPEG"):
                path = submit(client, content, people=PEOPLE, seed=seed, **_FROM_ABOVE)
                state = finished(client, path)
                client.get(state["image"]).raise_for_status()
        people = state["people"]
        for number, person in enumerate(people[-4 * setup.runs - 2 :]):
            # The first finds the light worker cold, since no editor was opened.
            with stage("drag to preview" if number else "first drag to preview"):
                state = edited(client, state, op="move", person=person["id"], foot=[0.98 * v for v in person["foot"]])
            with stage("candidates"):
                client.get(f"{path}/people/{person['id']}/candidates").raise_for_status()
        for run in range(setup.runs + 1):
            with stage("finish everybody"):
                state = edited(client, state, op="finish", exposure=0.1 * (run % 2 + 1))
    yield "Through the site: a crowd in 4K", {**stage.medians(), "people placed": len(people)}
