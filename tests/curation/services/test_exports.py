import pytest

from curation.services import exports
from curation.services.repositories import add_repository, set_override
from harness.errors import PatchmillError
from tests.lab import FIX, PROJECT


def test_a_task_without_per_test_evidence_is_exported_only_on_request(mined, repo, tmp_path):
    repo.commit("Open the shop", PROJECT)
    repo.commit("Count every price", FIX)
    set_override(add_repository(str(repo.path)), 'command = "python -m pytest"')
    mined()
    with pytest.raises(PatchmillError, match="--keep-exit-code"):
        exports.export(tmp_path / "out", status="verified")
    assert exports.export(tmp_path / "out", status="verified", keep_exit_code=True).written == 1
