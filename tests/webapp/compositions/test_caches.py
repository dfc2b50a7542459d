from datetime import timedelta

from django.utils import timezone

from webapp.compositions import caches
from webapp.compositions.models import Composition, Export, Revision
from webapp.compositions.purging import take_out_of_pictures


def counted_and_stored():
    picture = Composition.objects.get()
    background = picture.background
    files = [background.upload, background.small, background.analysis]
    files += [revision.preview for revision in picture.revisions.exclude(preview="")]
    return picture.size, sum(file.size for file in files)


def test_old_previews_are_deleted_and_drawn_again_on_request(finished, change, client, committing, monkeypatch):
    monkeypatch.setattr(caches, "KEPT_PREVIEWS", 2)
    first = finished.current.preview
    path = f"/api/compositions/{finished.id}/revisions/{finished.current_id}.jpg"
    picture = client.get(path).getvalue()
    with committing():
        for _ in range(3):
            change({"op": "flip", "person": 1})
    assert Revision.objects.exclude(preview="").count() == 2
    assert not first.storage.exists(first.name)
    assert client.get(path).getvalue() == picture
    counted, stored = counted_and_stored()
    assert counted == stored


def test_a_preview_that_a_purge_deletes_stops_counting(finished):
    take_out_of_pictures(finished.current.document.people[0].segment)
    counted, stored = counted_and_stored()
    assert counted == stored < finished.size


def test_exports_count_against_no_quota_and_expire(finished, client):
    client.get(f"/api/compositions/{finished.id}/export.png")
    assert Composition.objects.get().size == finished.size
    Export.objects.update(created=timezone.now() - timedelta(hours=2))
    client.get(f"/api/compositions/{finished.id}/export.jpg")
    assert Export.objects.get().format == "jpg"


def test_a_browser_keeps_nothing_that_an_edit_outdates(finished, client):
    api = f"/api/compositions/{finished.id}"
    for path in ("/gallery", "/people", f"/c/{finished.id}", f"/c/{finished.id}/edit", api, f"{api}/export.jpg"):
        assert "no-store" in client.get(path)["Cache-Control"], path
