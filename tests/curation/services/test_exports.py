import pytest

from curation.services import exports
from curation.services.repositories import add_repository, set_override
from harness.errors import PatchmillError
from tests.curation.views import seeds
from tests.lab import FIX, PROJECT


def test_a_task_without_per_test_evidence_is_exported_only_on_request(mined, repo, tmp_path):
    repo.commit("Open the shop", PROJECT)
    repo.commit("Count every price", FIX)
    set_override(add_repository(str(repo.path)), 'command = "python -m pytest"')
    mined()
    with pytest.raises(PatchmillError, match="--keep-exit-code"):
        exports.export(tmp_path / "out", exports.ExportOptions(status="verified"))
    assert exports.export(tmp_path / "out", exports.ExportOptions(status="verified", keep_exit_code=True)).written == 1


def test_the_api_gives_a_context_window_of_two_files(mined, repo):
    repo.commit("Open the shop", PROJECT | {"till.py": "import shop\n\n\ndef ring(p):\n    return shop.total(p)\n"})
    repo.commit("Count every price", FIX)
    (task,) = (each.id for each in mined().values() if each.id)
    files = seeds.caller_of("reviewer").get(f"/api/v1/tasks/{task}/context").json()
    assert [each["path"] for each in files] == ["shop.py", "till.py"]
