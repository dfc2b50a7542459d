import pytest


@pytest.fixture
def curate(admin_client):
    """Posts to a route under /api/segments, as staff."""
    return lambda path, by=admin_client, **body: by.post(f"/api/segments/{path}", body, "application/json")


@pytest.fixture
def brush_top(curate, work):
    """Brushes out a share of a person's height, from the head down, and returns their new details."""

    def brush_top(segment, share):
        box = segment.box
        points = [[box.x0, box.y0], [box.x1, box.y0]]
        response = curate(f"{segment.key}/mask", points=points, radius=share * box.height, add=False)
        assert response.status_code == 200, response.text
        return response.json()

    return brush_top
