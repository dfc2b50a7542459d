from pathlib import Path

import pytest
from django.core.management import call_command

from webapp.checks import environment
from webapp.home import secret_key, socket_folder


def test_the_migrations_match_the_models(capsys):
    call_command("makemigrations", check=True, dry_run=True)
    assert "No changes detected" in capsys.readouterr().out


def test_the_secret_key_is_private_and_lasts(tmp_path):
    assert secret_key(tmp_path) == secret_key(tmp_path)
    assert (tmp_path / "secret-key").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("home", ["/a/" + "long" * 40, "/My Photos?"])
def test_sockets_get_a_short_plain_path(home):
    assert str(socket_folder(Path(home))).startswith("/tmp/passerby-")


def test_wrong_settings_get_a_hint(settings, tmp_path):
    assert environment() == []
    settings.PUBLIC_URL, settings.COCO_DIR = "http://example.org", tmp_path / "missing"
    assert [error.id for error in environment() if error.hint] == ["passerby.E001", "passerby.E002"]
