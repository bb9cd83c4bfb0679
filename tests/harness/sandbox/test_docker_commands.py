"""The real program with `--sandbox docker`, against the stand-in engine."""

import json

from tests.lab import FIX, NEW_ID, PROJECT
from tests.machine import require
from tests.program import Program


def test_a_commit_is_mined_and_scored_in_an_image_which_gc_then_removes(engine, repo, tmp_path):
    require("micromamba")
    program = Program(tmp_path / "home")
    base = repo.commit("Open the shop", PROJECT)
    in_image = "import sys\n\nassert sys.base_prefix.startswith('/opt/patchmill/')\n" + FIX["tests/test_new.py"]
    repo.commit("Count the first price", FIX | {"tests/test_new.py": in_image})
    (mined,) = program.json("mine", repo.path, "--last", 1, "--jobs", 1, "--sandbox", "docker")
    assert (mined["outcome"], mined["fail_to_pass"]) == ("verified", [NEW_ID]), mined["detail"]

    prediction = {"instance_id": mined["id"], "model_patch": repo.patch(base, {"shop.py": FIX["shop.py"]}).decode()}
    (tmp_path / "predictions.jsonl").write_text(json.dumps(prediction))
    (graded,) = program.json("score", tmp_path / "predictions.jsonl", "--jobs", 1, "--sandbox", "docker")
    assert (graded["verdict"], len(engine.builds), engine.containers) == ("resolved", 1, {})
    assert [each["HostConfig"]["NetworkMode"] for each in engine.created].count("host") == 1

    def removed(*options):
        return [each["kind"] for each in program.json("gc", *options)[0]["removed"]]

    assert "image" not in removed()
    assert ("image" in removed("--all", "--dry-run"), len(engine.tags)) == (True, 2)
    assert ("image" in removed("--all"), len(engine.tags)) == (True, 1)
    assert "No Docker engine answers" in program.run("gc", DOCKER_HOST=f"unix://{tmp_path}/none").stdout
