"""Whether our pictures help a person detector that has only a few real photos to learn from."""

import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from itertools import chain

import numpy as np
import torch
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from tqdm import tqdm

from compositor.core.coco import CocoPhoto, annotations_of
from compositor.core.document import Person
from compositor.core.geometry import Array, Box
from compositor.core.licences import allowed
from compositor.core.photo import Photo, decode
from compositor.dataset.background import Background, checksum
from compositor.dataset.labels import UserLabels
from compositor.dataset.recipe import Recipe
from compositor.dataset.splits import castable
from compositor.dataset.variants import Variant, labelled, variant
from compositor.export.flat import encode
from compositor.research.evaluation import small_detector
from compositor.research.evaluation.data import EvaluationData
from compositor.research.evaluation.small_detector import Detector, Example, patches_of
from compositor.research.evaluation.statistics import Estimate, Table
from compositor.who.descriptors import DINO
from compositor.who.memory import Member
from compositor.who.pool import Candidate, Pool, Query

TITLE = "A small detector's average precision on val: the mean of three seeds, and their range"
SEEDS = (0, 1, 2)
"""Each draws its own real photos, pictures and starting weights."""
PHOTOS = (4, 16)
VARIANTS = 6
_EVERYONE = 10_000
_REAL = "real photos alone"


def measure(data: EvaluationData, pool: Pool) -> Table:
    """All detectors get the same number of steps. Where there are made pictures, they are half of each batch."""
    val = [patches_of(data.networks.dino, photo.pixels()) for photo in tqdm(data.val, "Describing val")]
    file = annotations_of(data.train[0].path.parent)
    labels = UserLabels(file)
    peopled = [photo for photo in data.train if photo.people]
    results = defaultdict(list)
    for seed in SEEDS:
        chosen = [peopled[index] for index in np.random.default_rng(seed).permutation(len(peopled))[: max(PHOTOS)]]
        recipe = Recipe(seed=seed)
        cast = _cast(pool, recipe)
        made = [_examples(data, photo, labels, recipe, pool, cast) for photo in tqdm(chosen, f"Seed {seed}")]
        for count in PHOTOS:
            sets = {kind: list(chain.from_iterable(one[kind] for one in made[:count])) for kind in made[0]}
            for kind in sets:
                detector = small_detector.trained([sets[name] for name in dict.fromkeys([_REAL, kind])], seed)
                results[f"{count} {kind}"].append(average_precisions(data.val, _detections(detector, val)))
    return {row: {name: _over([one[name] for one in seeds]) for name in seeds[0]} for row, seeds in results.items()}


def average_precisions(photos: Sequence[CocoPhoto], detections: Sequence[tuple[Array, Array]]) -> dict[str, float]:
    """COCO's measures, for each photo's (N, 4) boxes as fractions of it and their (N,) scores."""
    people = [(photo.id, one) for photo in photos for one in photo.instances if one.category == "person"]
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": photo.id} for photo in photos],
        "categories": [{"id": 1}],
        "annotations": [
            {"id": number, "area": one.area, "iscrowd": one.crowd, **_entry(photo_id, one.box)}
            for number, (photo_id, one) in enumerate(people, 1)
        ],
    }
    found = [
        {"score": score, **_entry(photo.id, Box(*corners))}
        for photo, (boxes, scores) in zip(photos, detections, strict=True)
        for corners, score in zip((boxes * np.tile(photo.size, 2)).tolist(), scores.tolist(), strict=True)
    ]
    with redirect_stdout(io.StringIO()):
        truth.createIndex()
        evaluation = COCOeval(truth, truth.loadRes(found), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return {"AP": float(evaluation.stats[0]), "AP at IoU 0.5": float(evaluation.stats[1])}


def pasted(background: Background, pool: Pool, cast: Sequence[Candidate], count: int, seed: Sequence[int]) -> Variant:
    """Copy and paste (Ghiasi et al., 2021): anybody, anywhere, at any size in the recipe's range, and not relit."""
    random = np.random.default_rng(seed)
    width, height = background.document.size
    people: list[Person] = []
    while len(people) < count:
        one = cast[int(random.integers(len(cast)))]
        if one.credit.licence not in allowed(background.recipe.use, (other.credit.licence for other in people)):
            continue
        tall = height * float(np.exp(random.uniform(*np.log(background.recipe.size))))
        person = Person(
            id=len(people) + 1,
            segment=one.segment,
            cutout=one.cutouts["soft"],
            credit=one.credit,
            foot=(random.uniform(0, width), random.uniform(0, height) + tall / 2),
            height=tall,
            aspect=one.size[0] / one.size[1],
            flip=random.random() < 0.5,
        )
        people.append(person)
    return labelled(background, background.document.but(people=people, light=None, camera=None), pool, count, {})


def _cast(pool: Pool, recipe: Recipe) -> list[Candidate]:
    """Those whom `passerby dataset` would cast, by key."""
    licences = allowed(recipe.use)
    anyone = Query(DINO.name, np.ones(DINO.length), DINO.metric, (1, 1), DINO.frame, licences, _EVERYONE, min_iou=0)
    members = castable((Member(one, 0) for one in pool.search(anyone)), recipe)
    return sorted((member.candidate for member in members), key=lambda one: one.segment)


def _examples(
    data: EvaluationData, photo: CocoPhoto, labels: UserLabels, recipe: Recipe, pool: Pool, cast: list[Candidate]
) -> dict[str, list[Example]]:
    """What one real photo gives to each kind of training. Each pasted picture asks for as many people as ours did."""
    pixels = photo.pixels()
    with data.scene_of(pixels) as scene:
        background = Background(Photo(pixels), scene, labels.of(photo.path), recipe)
    keys = [one.segment for one in cast]
    ours = [variant(background, pool, keys, checksum(photo.path), number) for number in range(1, VARIANTS + 1)]
    theirs = [
        pasted(background, pool, cast, one.record.asked, (recipe.seed, photo.id, number))
        for number, one in enumerate(ours)
    ]

    def example(pixels: Array, annotations: list[dict], flip: bool = False) -> Example:
        people = [one for one in annotations if one["category_id"] == background.given.person]
        boxes = np.array([Box.from_xywh(*one["bbox"]) for one in people]).reshape(-1, 4) / np.tile(photo.size, 2)
        crowds = np.array([one["iscrowd"] for one in people], bool)
        if flip:
            pixels = pixels[:, ::-1].copy()
            boxes[:, [0, 2]] = 1 - boxes[:, [2, 0]]
        return small_detector.example(patches_of(data.networks.dino, pixels), boxes[~crowds], boxes[crowds])

    def saved(variants: list[Variant]) -> Iterator[Example]:
        for one in variants:
            yield example(decode(io.BytesIO(encode(one.picture, one.document, "jpg"))).pixels, one.record.annotations)

    return {
        _REAL: [example(pixels, background.given.annotations, flip) for flip in (False, True)],
        "real photos, and random pasting": list(saved(theirs)),
        "real photos, and our pictures": list(saved(ours)),
    }


def _detections(detector: Detector, pictures: list[torch.Tensor]) -> list[tuple[Array, Array]]:
    return [detector.detect(patches) for patches in pictures]


def _entry(photo_id: int, box: Box) -> dict[str, object]:
    return {"image_id": photo_id, "category_id": 1, "bbox": [box.x0, box.y0, box.width, box.height]}


def _over(values: list[float]) -> Estimate:
    return Estimate(value=float(np.mean(values)), low=min(values), high=max(values), n=len(values))
