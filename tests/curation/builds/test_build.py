"""`patchmill build` on real repositories."""

import json
import signal

import pytest

from harness.stages.folder import RunFolder
from tests import featurebench
from tests.machine import require
from tests.program import Program, eventually
from tests.replayed_image import ReplayedImage
from tests.repos import Repo

pytestmark = [pytest.mark.usefixtures("native_sandbox"), pytest.mark.xdist_group("build")]

SHOP = """
    import pytest
    import shop

    @pytest.mark.parametrize("number", range(11))
    def test_double(number):
        assert number != 3 and shop.double(number) == 2 * number

    class TestOdd:
        @pytest.mark.parametrize("text", ["a::b", "[c]"])
        def test_names(self, text): pass

    def test_skips(): pytest.skip("not today")
"""
PYTHON = {"shop.py": "def double(number):\n    return number * 2\n", "tests/test_shop.py": SHOP}
DOUBLE = "tests/test_shop.py::test_double"
TEN = "import pytest\n@pytest.mark.parametrize('n', range(10))\ndef test_it(n): pass\n"


def project(path, files):
    repo = Repo(path)
    repo.commit("Open the shop", files)
    return repo


def listing(path, *rows):
    lines = (row if isinstance(row, str) else json.dumps({"clone_url": str(row.path)}) for row in rows)
    path.write_text("".join(f"{line}\r\n" for line in lines), encoding="utf-8-sig")
    return path


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def shop(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("build")
    repo = project(folder / "shop", PYTHON)
    repo.git("tag", "v1")
    repo.commit("Break the shop", {"shop.py": ""})
    done = program.run("build", repo.path, "--ref", "v1", "--out", folder / "out")
    (record,) = featurebench.check(folder / "out")["environments.jsonl"]
    return repo, record, done


def test_only_tests_that_pass_become_points(program, shop):
    repo, record, done = shop
    assert record["commit"] == repo.git("rev-parse", "v1").decode().strip()
    assert {point["id"] for point in record["verified_test_points"]} == {
        *(f"{DOUBLE}#{number}" for number in range(11) if number != 3),
        *(f"tests/test_shop.py::TestOdd::test_names#{number}" for number in range(2)),
    }
    assert "Validated natively" in done.stderr
    row = next(row for row in program.rows("build") if row["environment_id"] == record["environment_id"])
    assert (row["outcome"], row["points"], row["sandbox"]) == ("built", 12, "native")


def test_the_scripts_work_in_what_the_dockerfile_builds(shop, native_sandbox, tmp_path):
    require("micromamba")
    image = ReplayedImage(native_sandbox, tmp_path, shop[1]).build()
    assert len(image.ask("collect").collected) == 14

    expected = {f"{DOUBLE}#2": "passed", f"{DOUBLE}#3": "failed", f"{DOUBLE}#11": "error"}
    expected["tests/test_shop.py::test_skips#0"] = "skipped"
    mixed = image.ask("run", *expected)
    assert ({result.id: result.outcome for result in mixed.results}, mixed.exit_code) == (expected, 1)
    assert image.ask("run", f"{DOUBLE}#2").exit_code == 0

    patch = "sed -i 's/2$/3/' shop.py; echo 'def test_new(): pass' > tests/test_new.py"
    patched = image.ask("run", f"{DOUBLE}#2", "tests/test_new.py::test_new#0", first=patch)
    assert [result.outcome for result in patched.results] == ["failed", "passed"]

    refused = image.ask("run")
    assert (refused.exit_code, refused.errors) == (2, ["`run` needs `test_ids`, a list of strings."])


def test_a_runner_that_needs_third_party_packages(program, tmp_path):
    require("node")
    cases = """
        const { test } = require('node:test');
        for (const name of 'abcdefghij') test(name, () => {});
        test('fails', () => { throw new Error('no'); });
    """
    manifest = json.dumps({"name": "shop", "version": "1.0.0", "scripts": {"test": "node --test"}})
    repo = project(tmp_path / "shop", {"package.json": manifest, "index.js": "", "test/all.test.js": cases})
    program.run("build", repo.path, "--out", tmp_path / "out")
    (record,) = featurebench.check(tmp_path / "out")["environments.jsonl"]
    points = [{"id": f"test/all.test.js::{name}", "path": "test/all.test.js"} for name in "abcdefghij"]
    assert (record["language"], record["verified_test_points"]) == ("javascript", points)


def test_each_repository_gets_its_verdict_and_the_rest_go_on(program, tmp_path):
    rows = [
        '{"clone_url": "cut sh',
        '{"full_name": "acme/nameless"}',
        json.dumps({"clone_url": str(tmp_path / "gone"), "github_id": 7, "full_name": "acme/gone"}),
        project(tmp_path / "prose", {"README.md": "Words."}),
        project(tmp_path / "untested", {"shop.py": ""}),
        project(tmp_path / "small", {"tests/test_it.py": "def test_it(): pass\n"}),
    ]
    command = ("build", listing(tmp_path / "repositories.jsonl", *rows), "--out", tmp_path / "out", "--jobs", 1)
    lines = program.json(*command)
    assert sorted((line["repository"].rpartition("/")[2], line["outcome"], line["category"]) for line in lines) == [
        ("gone", "failed", "checkout_failed"),
        ("prose", "rejected", "missing_language_evidence"),
        ("repositories.jsonl, line 1", "failed", "bad_row"),
        ("repositories.jsonl, line 2", "failed", "bad_row"),
        ("small", "rejected", "too_few_tests"),
        ("untested", "rejected", "no_unit_test_framework"),
    ]
    failures = featurebench.check(tmp_path / "out")["failures.jsonl"]
    assert (len(failures), failures[2]["task_id"], failures[2]["github_id"]) == (6, "acme/gone", 7)

    assert all(line["resumed"] for line in program.json(*command))
    project(tmp_path / "gone", {"tests/test_it.py": TEN})
    again = program.json(*command, "--retry-failures", "--limit", 3)
    assert [line["outcome"] for line in again] == ["failed", "failed", "built"]
    assert [len(records) for records in featurebench.check(tmp_path / "out").values()] == [1, 8, 0]


def test_a_killed_run_goes_on_without_redoing_a_success(program, tmp_path):
    first = project(tmp_path / "first", {"tests/test_it.py": TEN})
    slow = project(tmp_path / "slow", {"tests/test_it.py": TEN + "import time\ntime.sleep(3600)\n"})
    out = tmp_path / "out"
    command = ("build", listing(tmp_path / "repositories.jsonl", first, slow), "--out", out, "--jobs", 1)
    with program.started(*command) as process:
        (record,) = eventually(lambda: RunFolder(out, "").records("environments.jsonl"))
        process.send_signal(signal.SIGKILL)
        process.wait()
    first.commit("Move on")
    with (out / "environments.jsonl").open("a") as file:
        file.write('{"environment_id":"cut sh')
    slow.commit("Hurry", {"tests/test_it.py": TEN})
    lines = program.json(*command, "--retry-failures")
    assert [(line["outcome"], line["resumed"]) for line in lines] == [("built", True), ("built", False)]
    assert featurebench.check(out)["environments.jsonl"][0] == record


def test_input_that_cannot_be_used_is_refused(program, tmp_path):
    def refusal(source, *options, status=1):
        return program.run("build", source, "--out", tmp_path / "out", *options, status=status).stderr

    assert "No such file" in refusal(tmp_path / "missing.jsonl")
    assert "no field named clone_url" in refusal(listing(tmp_path / "tasks.jsonl", '{"task_id": "a"}'))
    assert "--limit" in refusal(tmp_path / "tasks.jsonl", "--limit", 0, status=2)
    assert not (tmp_path / "out").exists()


def test_a_point_is_steady_and_passes_without_the_other_files(program, tmp_path):
    shuffled = (
        "import pytest, random\n@pytest.mark.parametrize('n', random.sample(range(30), 30))\ndef test_n(n): pass\n"
    )
    files = {
        "tests/test_a.py": TEN + "import os\nos.environ['READY'] = '1'\ndef test_flaky(): pass\n",
        "tests/test_b.py": shuffled + "import os\ndef test_after_a(): assert os.environ['READY']\n",
    }
    repo, override = project(tmp_path / "shop", files), tmp_path / "override.toml"
    override.write_text('quarantine = ["tests/test_a.py::test_flaky"]\nvariables = {A = "https://me:hush@a.invalid"}')
    program.run("recipe", repo.path, "--set", override)
    program.run("build", repo.path, "--out", tmp_path / "out")
    (record,) = featurebench.check(tmp_path / "out")["environments.jsonl"]
    assert {point["id"].partition("#")[0] for point in record["verified_test_points"]} == {"tests/test_a.py::test_it"}
    assert "me:hush" not in json.dumps(record)
