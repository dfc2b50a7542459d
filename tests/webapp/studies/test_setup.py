import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from compositor.render.picture import Renderer
from tests.drawings import dressed, lawn, saved, zipped
from webapp.pool.models import Segment
from webapp.pool.purge import purge
from webapp.studies import plan, tasks
from webapp.studies.forms import StudyForm
from webapp.studies.models import Study
from webapp.studies.results import Results


def test_obvious_fakes_show_new_people_and_silhouettes_have_soft_mattes(admin_client, work, monkeypatch):
    drawn = []
    monkeypatch.setattr(tasks, "Renderer", lambda read: Renderer(lambda name: drawn.append(name) or read(name)))
    # The test pool's two mattes are one file, so give it a second name.
    for segment in Segment.objects.all():
        segment.cutouts["knn"] = segment.cutouts["knn"].replace("/", "//", 1)
        segment.save()
    lawns = [SimpleUploadedFile(f"{n}.jpg", saved(lawn(640 + n, 480))) for n in range(5)]
    fields = {name: field.initial for name, field in StudyForm.base_fields.items() if field.initial}
    fields |= {"title": "White", "kinds": ["paper"], "pictures": 2, "controls": 1, "silhouettes": "on"}
    admin_client.post("/studies/new", fields | {"backgrounds": lawns})
    work()
    study = Study.objects.get()
    cast = list(study.stimuli.values_list("segments", flat=True))
    fakes = list(study.stimuli.filter(condition=None).values_list("segments", flat=True))
    assert [cast.count(people) for people in fakes] == [1, 1, 1]
    assert set(drawn) == {Segment.objects.get(key=key).cutouts["soft"] for [key] in cast}


def test_a_study_goes_from_uploads_to_frozen_and_alike_pictures(
    admin_client, work, shared, send, committing, own_media
):
    def upload(files):
        return SimpleUploadedFile("photos.zip", zipped(files))

    private = send({"a.png": dressed(1)}, by=admin_client).segments.get()
    blank = saved(np.full((300, 400), 200, np.uint8))
    lawns = {f"{n}.jpg": saved(lawn(800 + 90 * n, 600)) for n in (0, 1, 2, 4)}
    real = [shared / "coco/train" / f"{id:012}.jpg" for id in (333745, 313588, 327617, 326128, 305309)]
    fields = {name: field.initial for name, field in StudyForm.base_fields.items() if field.initial} | {
        "title": "A study",
        "kinds": ["default", "best8", "real"],
        "pictures": 2,
        "controls": 1,
        "backgrounds": upload({"blank.jpg": blank, **lawns, "notes.txt": b"text"}),
        "real": upload({file.name: file.read_bytes() for file in real[:4]}),
        "other": "Theirs",
        "others": upload({"0.PNG": saved(lawn(), "PNG"), "2.jpg": blank, "3.jpg": blank, "blank.jpg": blank}),
    }
    assert admin_client.post("/studies/new", fields).status_code == 302
    work()
    study = Study.objects.get()
    act = f"/studies/{study.id}/act"
    dropped = dict(study.materials.exclude(dropped="").values_list("name", "dropped"))
    assert set(dropped) == {"blank.jpg", "1.jpg", "notes.txt"}
    assert "1 more real photos" in admin_client.post(act, {"action": "launch"}).text
    admin_client.post(act, {"action": "add", "real": SimpleUploadedFile("last.jpg", real[4].read_bytes())})
    work()
    unwanted = study.materials.get(role="background", name="0.jpg")
    admin_client.post(act, {"action": "add", "backgrounds": SimpleUploadedFile("3.jpg", saved(lawn(1100, 600)))})
    work()
    admin_client.post(act, {"action": "drop", "photo": [unwanted.id, "nonsense"]})
    work()
    assert not unwanted.stimuli.exists()
    assert "The researcher dropped it." in admin_client.get(f"/studies/{study.id}").text
    assert plan.obstacles(study) == ["The best of the top 8 is still to be picked for 2 backgrounds."]
    assert admin_client.get(f"/studies/{study.id}/pick").text.count('type="radio"') == 16
    admin_client.post(f"/studies/{study.id}/pick", {f"pick{s.material_id}": s.id for s in study.stimuli.filter(rank=5)})

    preview = admin_client.post(f"/studies/{study.id}/preview/{study.conditions.first().id}", follow=True)
    assert "I agree" in preview.text
    assert "You will see 8 photos" in admin_client.post(f"/s/{study.token}/?preview", follow=True).text
    admin_client.post(act, {"action": "launch"})
    assert admin_client.post(f"/studies/{study.id}/pick", {}).status_code == 409
    assert Results(study).present == 0

    tests = study.stimuli.filter(role="test")
    assert [tests.filter(condition=condition).count() for condition in study.conditions.all()] == [2] * 4
    pictures = [Image.open(stimulus.file) for stimulus in study.stimuli.all()]
    assert len({str((p.size, p.info, p.quantization, p.layer)) for p in pictures}) == 1
    assert not study.stimuli.filter(segments__contains=[private.key]).exists()

    shown = tests.filter(condition__kind="default").first()
    with committing():
        purge(Segment.objects.get(key=shown.segments[0]), "a test")
    assert not (own_media / shown.file.name).exists()
    assert not study.live_stimuli.filter(material=shown.material, role="test").exists()
