import pytest

from tests.program import Program


@pytest.fixture
def program(tmp_path, request):
    return Program(tmp_path / "home", first_use=request.node.get_closest_marker("first_use") is not None)
