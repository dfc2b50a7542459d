from pathlib import Path

import yaml


def test_no_two_services_build_one_tag():
    services = yaml.safe_load((Path(__file__).parents[1] / "docker" / "compose.yaml").read_text())["services"]
    tags = [service.get("image", name) for name, service in services.items() if "build" in service]
    assert len(tags) == len(set(tags)) == 3
