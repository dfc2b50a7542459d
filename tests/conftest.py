import pytest
from django.conf import settings

from compositor.networks.bundle import Networks
from tests import drawings, running
from tests.coco_sets import write_coco  # noqa: F401
from tests.environment import ROOT, SHARED
from tests.remembering import RememberingNetworks
from webapp.pool.starter import load_starter_pool
from workers.services.shared import services


@pytest.fixture(scope="session")
def manifest():
    drawings.write_pool(settings.STARTER_DIR, settings.COCO_DIR / "val2017")


@pytest.fixture(scope="session")
def servers(manifest, django_db_blocker):
    with services(migrate=False):
        yield


@pytest.fixture(scope="session")
def django_db_modify_db_settings(servers):
    """pytest-django asks for this before it creates the test database."""


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock():
        load_starter_pool()


@pytest.fixture(scope="session")
def networks():
    return Networks()


@pytest.fixture(scope="session")
def remembering_networks(networks):
    return RememberingNetworks(networks)


@pytest.fixture(scope="session")
def site(servers):
    """The URL of a running `passerby up`."""
    with running.up(ROOT / "up.log") as (_, url):
        yield url


@pytest.fixture(scope="session")
def lawn(tmp_path_factory):
    path = tmp_path_factory.mktemp("photos") / "lawn.jpg"
    path.write_bytes(drawings.saved(drawings.lawn(960, 720), quality=92))
    return path


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("Needs the real photos in ../shared.")
    return SHARED


@pytest.fixture
def walker(shared):
    """A real photo of one whole person, beside a poster of another; and a point on them."""
    return shared / "coco" / "train" / "000000333745.jpg", (120, 300)
