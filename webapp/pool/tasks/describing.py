"""Gives a new cut-out its tags and quality score."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from django.db.models import Q

from compositor.analysis.scene import Scene
from compositor.core.geometry import Array
from compositor.core.skeleton import Skeleton
from compositor.networks import weights
from compositor.networks.bundle import Networks
from compositor.people import tagger
from compositor.people.appearance import Appearance
from compositor.people.cut import Cut
from compositor.people.keypoints import DONORS, transfer
from compositor.people.measure import foot_point, from_skeleton, measure, rear_foot
from compositor.people.parsing import parse
from compositor.people.pose_and_light import light_inputs, likeliest, pose_inputs
from compositor.people.quality import quality, with_concerns
from compositor.people.screening import reviewed
from compositor.people.tags import CHOICES, Tags
from webapp.pool.database import looking_like
from webapp.pool.files import read_cutout
from webapp.pool.models import Segment

_METHOD = 2
"""Raise this when `described` gives other tags for the same weights, so that stored people are tagged again."""
_FROM_PHOTO = ("light", "surroundings", "edge_width", "monochrome")
"""The tags that are measured better with the photo than without."""


def tags_version() -> str:
    versions = (file.version[:8] for file in (weights.TAGGER, weights.POSE_AND_LIGHT, weights.PARSER))
    return f"tagger-{_METHOD}-{'-'.join(versions)}"


def described(
    networks: Networks,
    key: str,
    cut: Cut,
    look: Appearance,
    photo: Array | None,
    scene: Scene | None,
    annotated: Skeleton | None,
) -> dict[str, Any]:
    """A segment's `tags`, `tags_version`, `quality` and `flags`. A ready-made cut-out has no photo or scene."""
    chances = tagger.chances(look.features)
    tags: dict[str, Any] = {name: classes[chances[name].argmax()] for name, classes in CHOICES.items()}
    with ThreadPoolExecutor(1) as other_core:
        parts = other_core.submit(parse, networks, cut.small)
        tags |= measure(cut, photo) | ({} if annotated else _estimated(cut, look))
    tags |= {"foot": foot_point(cut.rgba[..., 3]), "parts": parts.result()}
    if scene:
        box = scene.to_photo.inverse.box(cut.box)
        tags["light"] = likeliest("light", light_inputs(scene, box, tags["colours"], tags["lit_from"]))
    if annotated and annotated.has_frame:
        tags |= {"facing": annotated.facing, "pose": likeliest("pose", pose_inputs(look.features, annotated))}
    if annotated:
        tags |= from_skeleton(annotated, cut.box, tags["pose"])
    whole = 1 if annotated and annotated.is_whole else float(chances["whole"][1])
    score, flags = quality(cut, tags["edge_width"], whole, scene)
    checked = Tags(**tags | reviewed().get(key, {})).model_dump(mode="json")
    return {"tags": checked, "tags_version": tags_version(), "quality": score, "flags": flags}


def described_again(
    networks: Networks, segment: Segment, cut: Cut, look: Appearance, photo: Array | None, scene: Scene | None
) -> dict[str, Any]:
    """As `described`, for a stored person. Annotated keypoints stay, as do tags from a photo that is gone."""
    old = Tags(**segment.tags)
    annotated = Skeleton.within(cut.box, old.keypoints) if old.keypoints and not old.estimated else None
    fields = described(networks, segment.key, cut, look, photo, scene, annotated)
    fields["flags"] = with_concerns(fields["flags"], segment.flags)
    if photo is None and segment.photo_sha256:
        fields["tags"] |= old.model_dump(mode="json", include=set(_FROM_PHOTO))
        del fields["quality"], fields["flags"]
    return fields


def _estimated(cut: Cut, look: Appearance) -> dict[str, Any]:
    """Keypoints from the most similar annotated people. No tag is read from them, since none measured better so."""
    annotated = Segment.objects.common().filter(
        ~Q(tags__contains={"estimated": True}), tags__keypoints__0__isnull=False
    )
    donors = looking_like(annotated.filter(status=Segment.Status.APPROVED), look.vector)[:DONORS]
    joints = transfer(cut.small, [(read_cutout(donor.small), donor.tags["keypoints"]) for donor in donors])
    return {"keypoints": joints, "estimated": bool(joints), "stature": 1, "rear_foot": rear_foot(cut.small[..., 3])}
