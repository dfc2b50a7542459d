"""Chooses real photos that resemble our composites, and the people in them who can be replaced.

It goes by COCO's annotations and captions, and by a list of people who erase badly. All thresholds were set by eye.
"""

import re
from dataclasses import dataclass

from compositor.core.coco import CocoPhoto, Instance, annotations_of, read_captions
from compositor.core.geometry import Array, Box
from compositor.core.photo import Photo
from compositor.research.evaluation.data import picture_labels
from compositor.research.stimuli import frame_of, framed

MIDDLE_DISTANCE = (0.17, 0.8)
"""The least and greatest height of a person, as a fraction of the frame's."""
MOST_WHOLE_PEOPLE = 3
_MOST_PEOPLE = 6
"""In the middle distance, counting those who are partly hidden."""
_SPORT_CLOSE_UP = 0.55
"""The height of a player, as a fraction of the frame's, from which a sports photo is a close-up."""
_MOST_OVERLAP = 0.15
"""The share of a replaceable person's box that another person, or a nearer object, may cover."""
_RIDDEN = {"skis", "snowboard", "skateboard", "surfboard", "bicycle", "motorcycle"}
_SPORT = {"tennis racket", "baseball bat", "baseball glove", "sports ball", "skateboard", "surfboard"}
_CARRIED = {"backpack", "handbag", "tie", "cell phone", "frisbee", "tennis racket", "baseball glove", "baseball bat"}
_NOT_ONE_PHOTO = re.compile(r"\b(collage|montage|photoshop\w*|painting of|(two|three|four) (photos|pictures))\b", re.I)
_CHILD = re.compile(r"\b(bab(y|ies)|child(ren)?|kids?|toddlers?|(little|young|small) (boy|girl)s?)\b", re.I)


@dataclass(frozen=True)
class Subject:
    """A real, upright person, and their photo."""

    photo: CocoPhoto
    person: Instance
    replaceable: bool
    """Whether they are an adult on their own feet, clear of other people and not behind an object."""

    @property
    def key(self) -> str:
        return self.photo.key(self.person)

    @property
    def rides(self) -> bool:
        """Whether they are on or beside skis, a board or a bike, as none of our people are."""
        return any(i.category in _RIDDEN and i.box.overlap(self.person.box) for i in self.photo.instances)

    @property
    def frame(self) -> Box:
        return frame_of(self.photo.size, self.person.box.centre)

    def picture(self, pixels: Array) -> Array:
        """The photo's (H, W, 3) uint8 pixels, or a composite on them, cropped around this person and resized."""
        return framed(Photo(pixels), self.person.box.centre).pixels

    @property
    def resembles_a_composite(self) -> bool:
        """Whether the frame shows one to three whole people in the middle distance, and nobody nearer."""
        frame = self.frame
        least, greatest = (share * frame.height for share in MIDDLE_DISTANCE)
        shown = [p for p in self.photo.people if p.box.height >= least and p.box.overlap(frame) > p.box.area / 4]
        tallest = max((person.box.height for person in shown), default=0)
        if any(instance.category in _SPORT for instance in self.photo.instances):
            greatest = _SPORT_CLOSE_UP * frame.height
        whole = sum(person.is_whole for person in shown)
        return 1 <= whole <= MOST_WHOLE_PEOPLE and len(shown) <= _MOST_PEOPLE and tallest <= greatest


def subjects_in(photos: list[CocoPhoto]) -> list[Subject]:
    """Every upright person in the middle distance, in photos of one COCO split. Collages are left out."""
    annotations = annotations_of(photos[0].path.parent)
    captions = read_captions(annotations) if annotations else {}
    badly_erased = picture_labels()["badly_erased"]
    subjects = []
    for photo in photos:
        caption = captions.get(photo.id, "")
        if _NOT_ONE_PHOTO.search(caption):
            continue
        least, greatest = (share * frame_of(photo.size).height for share in MIDDLE_DISTANCE)
        for person in photo.people:
            if person.is_upright and least <= person.box.height <= greatest:
                erasable = _stands_clear(photo, person) and photo.key(person) not in badly_erased
                subjects.append(Subject(photo, person, replaceable=erasable and not _CHILD.search(caption)))
    return subjects


def one_per_photo(subjects: list[Subject]) -> list[Subject]:
    """The tallest replaceable person of each photo or, where nobody is replaceable, the tallest."""
    best_last = sorted(subjects, key=lambda subject: (subject.replaceable, subject.person.box.height))
    by_photo = {subject.photo.id: subject for subject in best_last}
    return [by_photo[id] for id in sorted(by_photo)]


def _stands_clear(photo: CocoPhoto, person: Instance) -> bool:
    box = person.box
    for other in photo.instances:
        covered = box.overlap(other.box) / box.area
        if other is person or other.crowd or other.category in _CARRIED or not covered:
            continue
        if other.category in _RIDDEN or other.category == "umbrella":
            return False
        if covered > _MOST_OVERLAP and (other.category == "person" or other.box.y1 > box.y1):
            return False
    return box.margin(photo.size) > 0
