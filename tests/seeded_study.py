"""A launched study of plain colours, which tell a simulated participant what they are looking at."""

import io

import numpy as np
from django.core.files.base import ContentFile
from PIL import Image

from compositor.research.stimuli import SIZE, encoded
from tests.running import passerby
from webapp.studies.models import PRACTICE, Study

CONTROL = 9


def seed(kinds=("default", "paper"), **settings):
    usual = {
        "title": "Seeded",
        "state": "running",
        "pictures": 3,
        "opinions": 2,
        "controls": 2,
        "completion_code": "C0DE",
    }
    study = Study.objects.create(**usual | settings)

    def add(role, real, number, material, condition=None):
        colour = np.full((*SIZE[::-1], 3), (25 * number, 200 * real, 25 * materials.index(material)), np.uint8)
        stimulus = study.stimuli.create(role=role, real=real, condition=condition, material=material)
        stimulus.file.save("a.jpg", ContentFile(encoded(colour)))

    materials = [study.materials.create(role="background", name=f"=photo {n}.jpg") for n in range(study.pictures)]
    for number, kind in enumerate(kinds):
        condition = study.conditions.create(kind=kind, name=kind)
        for material in materials:
            add("test", kind == "real", number, material, condition)
    for real in (True, False):
        for role in ["control"] * study.controls + ["practice"] * PRACTICE:
            add(role, real, CONTROL, materials[0])
    return study


def seed_on_the_site(**settings):
    """Its id and its path."""
    code = f"from tests.seeded_study import seed; s = seed(**{settings!r}); print(s.id, s.token)"
    result = passerby("shell", "-v0", "-c", code)
    assert result.returncode == 0, result.stderr
    id, token = result.stdout.split()
    return id, f"/s/{token}/"


def seen(content):
    """The number of its condition, or CONTROL; whether it is real; and the number of its background."""
    red, green, blue = Image.open(io.BytesIO(content)).resize((1, 1)).getpixel((0, 0))
    return round(red / 25), green > 100, round(blue / 25)
