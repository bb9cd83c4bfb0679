import json
import shutil

import pytest

from curation.models import Task
from curation.services import sites
from curation.services.checkouts import checkout
from curation.services.exports import ExportOptions, export
from curation.services.options import RunOptions
from curation.services.progress import Progress
from curation.services.scoring import score
from harness.errors import PatchmillError
from harness.formats.seal import file_hash
from tests.curation.services.stock import BROKEN, as_imported, contents
from tests.lab import BUGGY
from tests.repos import Repo

BUNDLED = ExportOptions(status="verified", bundle=True)


def lose_the_repository(repo):
    shutil.rmtree(repo.path)
    shutil.rmtree(sites.mirror_of(str(repo.path)).path)


def every_object(folder):
    return Repo(folder).git("cat-file", "--batch-all-objects", "--batch")


def test_a_checkout_from_a_bundle_holds_no_other_state(stock, tmp_path):
    as_imported(stock.real())
    synthetic, out = stock.synthetic(), tmp_path / "out"
    export(out, BUNDLED)
    checkout("acme__shop-7", tmp_path / "from-the-home")
    lose_the_repository(stock.repo)
    checkout("acme__shop-7", tmp_path / "real", dataset=out)
    checkout(synthetic.public_id, tmp_path / "synthetic", dataset=out)
    assert [(tmp_path / name / "shop.py").read_text() for name in ("real", "synthetic")] == [BUGGY, BROKEN]
    assert every_object(tmp_path / "real") == every_object(tmp_path / "from-the-home")
    assert b"sum(prices)" not in every_object(tmp_path / "real")
    assert b"number * 2" not in every_object(tmp_path / "synthetic")


def test_the_bundle_of_a_synthetic_task_has_no_commit_and_no_correct_code(stock, tmp_path):
    stock.synthetic()
    export(tmp_path / "a", BUNDLED)
    (pack,) = (tmp_path / "a/states").glob("*.pack")
    Repo(tmp_path / "seen").git("index-pack", "--stdin", stdin=pack.read_bytes())
    objects = every_object(tmp_path / "seen")
    assert (BROKEN.encode() in objects, b"number * 2" in objects, b" commit " in objects) == (True, False, False)

    sites.mirror_of(stock.repository.location).git("-c", "pack.compression=1", "repack", "-adF")
    export(tmp_path / "b", BUNDLED)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_a_damaged_bundle_is_refused_even_after_a_sound_one_was_used(stock, tmp_path):
    task, out = stock.real().public_id, tmp_path / "out"
    export(out, BUNDLED)
    checkout(task, tmp_path / "sound", dataset=out)
    (pack,), index, gold = (out / "states").glob("*.pack"), out / "states/index.json", out / "gold.jsonl"

    def refusal():
        with pytest.raises(PatchmillError) as raised:
            checkout(task, tmp_path / "never", dataset=out)
        return str(raised.value)

    gold.write_text(json.dumps(json.loads(gold.read_text()) | {"start_tree": "a" * 40}))
    assert "lacks the starting state" in refusal()
    pack.write_bytes(pack.read_bytes()[:-30])
    assert "does not have its hash" in refusal()
    index.write_text(json.dumps({"shop": file_hash(pack)}))
    assert "Cannot read" in refusal()
    pack.rename(pack.with_stem(file_hash(pack)))
    assert "git cannot read" in refusal()
    checkout(task, tmp_path / "from-a-clone", {"Shop": str(stock.repo.path)}, out)
    index.write_text(json.dumps({"shop": "../gold"}))
    assert "index.json is damaged" in refusal()
    assert not (tmp_path / "never").exists()


def test_an_id_that_two_tasks_have_is_refused(stock, tmp_path):
    first = as_imported(stock.real())
    second = as_imported(stock.synthetic(), dataset="others")
    export(tmp_path / "out", BUNDLED)
    with pytest.raises(PatchmillError, match=f"Several tasks.*{first.public_id}"):
        checkout("acme__shop-7", tmp_path / "never", dataset=tmp_path / "out")
    gold = tmp_path / "out/gold.jsonl"
    gold.write_text(gold.read_text().replace(second.public_id, first.public_id))
    with pytest.raises(PatchmillError, match="different tasks with the id"):
        checkout(first.public_id, tmp_path / "never", dataset=tmp_path / "out")


def test_patches_are_scored_from_a_bundle_by_a_tasks_own_id(stock, native_sandbox, tmp_path):
    task = as_imported(stock.synthetic())
    fix = bytes(task.current.gold_patch).decode()
    patches = (fix, fix.replace("* 2", "* 4"), "")
    rows = ({"instance_id": "acme__shop-7", "model_patch": patch, "model_name_or_path": "m"} for patch in patches)
    (predictions := tmp_path / "predictions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    export(tmp_path / "out", BUNDLED)
    lose_the_repository(stock.repo)
    scored = score(predictions, RunOptions(), Progress(), dataset=tmp_path / "out")
    assert [each.grade.verdict for each in scored] == ["resolved", "unresolved", "empty_patch"]
    assert Task.objects.get().solve_rate == 1 / 3
