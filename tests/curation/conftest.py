import pytest

from curation.services import sites


@pytest.fixture(autouse=True)
def _shared_environments(request, shared_folder):
    """A home finds the environments of `repo` among those that other tests built, as `lab` does."""
    links = []
    if "repo" in request.fixturenames and not request.node.get_closest_marker("own_environments"):
        key = sites.key_of(str(request.getfixturevalue("repo").path))
        homes = [sites.home()]
        if "program" in request.fixturenames and not request.node.get_closest_marker("first_use"):
            homes.append(request.getfixturevalue("program").home)
        links = [home / kind / key for home in homes for kind in ("environments", "downloads")]
    for link in links:
        target = shared_folder / link.parent.name
        target.mkdir(exist_ok=True)
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(target)
    yield
    for link in links:
        link.unlink(missing_ok=True)
