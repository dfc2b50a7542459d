"""A PyTorch data set that composes its pictures as they are asked for."""

import io
import operator
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from cachetools import LRUCache
from tqdm import tqdm

from compositor.analysis.scene import Scene
from compositor.core import locations
from compositor.core.coco import mask_of
from compositor.core.geometry import Box
from compositor.core.photo import SUFFIXES, PhotoError, read, read_srgb
from compositor.core.skeleton import JOINTS
from compositor.dataset.analyses import Analyses, completed
from compositor.dataset.background import Background, checksum
from compositor.dataset.labels import Given, UserLabels, check_size
from compositor.dataset.recipe import MAX_VARIANTS, DatasetError, checked_recipe, checked_splits
from compositor.dataset.splits import castable, deal
from compositor.dataset.variants import Variant, variant
from compositor.people.regions import perceptual_hash
from compositor.who.memory import MemoryPool
from compositor.who.wanted import checked_cast
from passerby import functions, pools
from passerby.inputs import FilePath

Target = dict[str, Any]
Span = float | tuple[float, float]
_KEPT = 8
"""How many prepared photos each process keeps in memory."""


class _Source(NamedTuple):
    path: Path
    sha256: str
    given: Given


class Dataset(torch.utils.data.Dataset[tuple[torch.Tensor, Target]]):
    """One split of what `passerby dataset` makes, as pairs of a (3, H, W) uint8 RGB image and a target.

    The networks run here, once for each photo, and their results are kept on disk. Getting an item needs no network,
    so `DataLoader` workers may be forked or spawned. An item depends only on the arguments, its index and the epoch.

    A target holds, for N labelled things: `boxes` (N, 4) as x0, y0, x1, y1; `labels` (N,), the category ids; `masks`
    (N, H, W) uint8; `keypoints` (N, 17, 3); `area` and `iscrowd` (N,); `added` (N,) bool; and `visible` (N,), the share
    in sight. It also holds `ignore` (M, 4), the boxes of crowds and detected people; `image_id`; and `attribution`.

    Args:
        folder: The photos directly in it are the backgrounds.
        split: Which of `splits` this is.
        splits: Each split's share of the photos; by default 0.8 for "train" and 0.2 for "val".
        variants: How many items each photo gives in an epoch.
        people, size, occlusion, overlap, truncation: Ranges, as (low, high). They default as the command's do.
        annotations: A COCO file of your own labels, to carry over.
        category: The name of the added people's category.
        cast: The allowed value or values of some tags, such as `{"pose": "walking"}`.
        use: "personal", "commercial" or "commercial-sharealike".
        seed: Give every split the same, since it also decides which photos and people each gets.
        pool: An archive from `passerby pool export`, to cast from in place of the starter pool.
        cache: The folder for analyses; by default `cache/analyses` in PASSERBY_HOME.
        transforms: Called with each image and target, and returns the two.
    """

    def __init__(
        self,
        folder: FilePath,
        split: str = "train",
        *,
        splits: Mapping[str, float] | None = None,
        variants: int = 4,
        people: Span | None = None,
        size: Span | None = None,
        occlusion: Span | None = None,
        overlap: Span | None = None,
        truncation: Span | None = None,
        annotations: FilePath | None = None,
        category: str = "person",
        cast: Mapping[str, str | Iterable[str]] | None = None,
        use: str = "personal",
        seed: int = 0,
        pool: FilePath | None = None,
        cache: FilePath | None = None,
        transforms: Callable[[torch.Tensor, Target], tuple[torch.Tensor, Target]] | None = None,
    ) -> None:
        ranges = {"people": people, "size": size, "occlusion": occlusion, "overlap": overlap, "truncation": truncation}
        self._recipe = checked_recipe(**ranges, use=use, seed=seed, cast=checked_cast(cast or {}))
        shares = checked_splits({"train": 0.8, "val": 0.2} if splits is None else splits)
        if split not in shares:
            raise DatasetError(f"split must be one of {', '.join(shares)}; not {split!r}.")
        if not 1 <= operator.index(variants) <= MAX_VARIANTS:
            raise DatasetError(f"variants must be from 1 to {MAX_VARIANTS:,}.")
        paths = _photos_in(Path(folder).resolve())
        labels = UserLabels(None if annotations is None else Path(annotations), category)
        labels.check(paths)
        self.categories = labels.categories
        """As in a COCO file."""
        self.transforms = transforms
        self._variants = variants
        self._archive = None if pool is None else Path(pool).resolve()
        self._analyses = Analyses(locations.home() / "cache" / "analyses" if cache is None else Path(cache).resolve())
        # In shared memory, so that it also reaches workers that outlive an epoch.
        self._epoch = torch.zeros((), dtype=torch.int64).share_memory_()
        self._prepared: LRUCache[Path, Background] = LRUCache(_KEPT)
        self._pool: MemoryPool | None = None

        sources, hashes = _survey(paths, labels)
        members = castable(self._cast_from().members, self._recipe)
        dealt = deal(hashes, members, shares, self._recipe.seed)
        self._sources = [source for source in sources if dealt.photos[source.sha256].split == split]
        self.photos = [source.path for source in self._sources]
        """This split's backgrounds. Item `index` shows `photos[index // variants]`."""
        self.segments = dealt.people[split]
        """The keys of those who may be cast in this split."""
        for source in tqdm(self._sources, "Analysing", unit="photo", delay=1, leave=False):
            stored = self._analyses.read(source.sha256)
            analysis = completed(stored, source.path.read_bytes(), self._recipe, functions._NETWORKS)
            if analysis != stored:
                self._analyses.write(source.sha256, analysis)
        # A first cut-out runs numba's threads, which a forked worker cannot. Later ones are read from disk.
        keys = set(self.segments)
        for member in tqdm(members, "Cutting out", unit="person", delay=1, leave=False):
            if member.candidate.segment in keys:
                self._cast_from().cutout(member.candidate.small())

    def set_epoch(self, epoch: int) -> None:
        """Each epoch gives new pictures. Call it before iterating; the first is 0."""
        if operator.index(epoch) < 0:
            raise DatasetError("epoch must not be negative.")
        self._epoch.fill_(epoch)

    @staticmethod
    def collate(batch: list[tuple[torch.Tensor, Target]]) -> tuple[list[torch.Tensor], list[Target]]:
        """A `collate_fn`. Pictures differ in size, so a batch is a list of them and a list of targets."""
        return [image for image, _ in batch], [target for _, target in batch]

    def __len__(self) -> int:
        return len(self._sources) * self._variants

    def __getitem__(self, index: int) -> tuple[torch.Tensor, Target]:
        index = range(len(self))[index]
        photo, number = divmod(index, self._variants)
        source = self._sources[photo]
        number += 1 + int(self._epoch) * self._variants
        made = variant(self._background(source), self._cast_from(), self.segments, source.sha256, number)
        image = torch.from_numpy(np.ascontiguousarray(made.picture.pixels.transpose(2, 0, 1)))
        target = _target(made) | {"image_id": index}
        return self.transforms(image, target) if self.transforms else (image, target)

    def __getstate__(self) -> dict[str, Any]:
        """A spawned worker loads the pool and the photos for itself."""
        return vars(self) | {"_pool": None, "_prepared": LRUCache(_KEPT)}

    def _cast_from(self) -> MemoryPool:
        if self._pool is None:
            self._pool = pools.archive(self._archive) if self._archive else pools.starter()
        return self._pool

    def _background(self, source: _Source) -> Background:
        if source.path not in self._prepared:
            scene = Scene.load(io.BytesIO(self._analyses.read(source.sha256)), None)
            self._prepared[source.path] = Background(read(source.path), scene, source.given, self._recipe)
        return self._prepared[source.path]


def _photos_in(folder: Path) -> list[Path]:
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES and path.name[0] != ".")
    if not paths:
        raise DatasetError(f"{folder} holds no photos.")
    return paths


def _survey(paths: list[Path], labels: UserLabels) -> tuple[list[_Source], dict[str, str]]:
    """The sources, and each one's perceptual hash by its SHA-256. A bad photo is refused here, not during training."""
    sources = []
    hashes = {}
    for path in tqdm(paths, "Reading", unit="photo", delay=1, leave=False):
        try:
            source = _Source(path, checksum(path), labels.of(path))
            pixels = read_srgb(path)
            check_size(source.given, (pixels.shape[1], len(pixels)))
        except PhotoError as error:
            raise PhotoError(f"{path}: {error}") from error
        sources.append(source)
        hashes[source.sha256] = perceptual_hash(pixels)
    return sources, hashes


def _target(made: Variant) -> Target:
    """torchvision's detectors refuse an empty box, so a label with one is left out."""
    width, height = made.document.size
    annotations = [one for one in made.record.annotations if Box.from_xywh(*one["bbox"]).area]
    things = [one for one in annotations if not one["iscrowd"]]
    boxes = [Box.from_xywh(*one["bbox"]) for one in things]
    ignored = [Box.from_xywh(*one["bbox"]) for one in annotations if one["iscrowd"]]
    masks = np.zeros((len(things), height, width), np.uint8)
    keypoints = np.zeros((len(things), JOINTS * 3), np.float32)
    for row, (one, box) in enumerate(zip(things, boxes, strict=True)):
        masks[row] = mask_of(one["segmentation"], box, (width, height))
        if len(one.get("keypoints") or []) == JOINTS * 3:
            keypoints[row] = one["keypoints"]
    return {
        "boxes": torch.tensor(boxes, dtype=torch.float32).reshape(-1, 4),
        "labels": torch.tensor([one["category_id"] for one in things], dtype=torch.int64),
        "masks": torch.from_numpy(masks),
        "keypoints": torch.from_numpy(keypoints).reshape(-1, JOINTS, 3),
        "area": torch.tensor([one["area"] for one in things], dtype=torch.float32),
        "iscrowd": torch.zeros(len(things), dtype=torch.int64),
        "added": torch.tensor(["source_id" not in one for one in things], dtype=torch.bool),
        "visible": torch.tensor([one.get("visible", 1) for one in things], dtype=torch.float32),
        "ignore": torch.tensor(ignored, dtype=torch.float32).reshape(-1, 4),
        "attribution": made.document.attribution,
    }
