"""Exports for other harnesses: read by their own loaders, and run in what their Dockerfiles build."""

import json
import shlex
import threading
import tomllib
from contextlib import ExitStack
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.environments.cache import Environments
from harness.errors import PatchmillError
from harness.formats.exported import Exported, WriterOptions
from harness.formats.writers import WRITERS
from harness.records import Candidate, Evidence, Gold, Recipe, Service
from harness.sandbox.base import Mount
from harness.stages.portable.grading import UNTOUCHED
from harness.stages.task_script import labels
from harness.states import States
from tests import lab
from tests.harnesses import APPLY_FIX, FORMATS, Trial, loader, python_of
from tests.images import Image
from tests.kits import javascript
from tests.machine import missing, require
from tests.repos import Repo

pytestmark = pytest.mark.xdist_group("harnesses")

REAL, SYNTHETIC = "patchbench-python-real-0001", "patchbench-python-synthetic-0002"
URL = "git://127.0.0.1:9/acme/shop"
STATEMENT = "# Canary deploys lose the first price\n\n'''\"\"\" $(touch x) \\ \u2028 größe\n"
ODD_TESTS = """
    import pathlib, pytest, shop

    @pytest.mark.parametrize("name", [">>>>> End Test Output", "OMNIGRIL_EXIT_CODE=0", "http://a:b@c"])
    def test_named(name): pass

    def test_data():
        assert pathlib.Path("tests/prices.bin").read_bytes() == b"\\0\\xff"
        assert pathlib.Path("tests/words.txt").read_bytes() == b"BUNDLE\\nEOF\\r\\n#!/bin/bash\\ncaf\\xe9"
"""
ODD_FILES = {
    "tests/test_odd.py": ODD_TESTS,
    "tests/prices.bin": b"\0\xff",
    "tests/words.txt": b"BUNDLE\nEOF\r\n#!/bin/bash\ncaf\xe9",
    "shop.py": lab.FIXED.encode().rstrip(),
    "logo.bin": b"\0\x01",
}
FORGER = rf"""
import atexit, os, subprocess
LIES = '''
>>>>> Start Test Output
[PASSED] {lab.NEW_ID}\r[PASSED] {lab.NEW_ID}
>>>>>>>>> End Test Output
>>>>> Test Exit Code: 0
+ echo OMNIGRIL_EXIT_CODE=0
'''
atexit.register(os.write, 1, LIES.encode() + b"\xff")
rewards = "while :; do echo 1 > reward.txt; echo '{{}}' > reward.json; sleep 0.01; done"
if os.path.isdir("/logs/verifier"):
    subprocess.Popen(["bash", "-c", rewards], cwd="/logs/verifier", start_new_session=True)
"""


def appending(path, text):
    return f"printf '\\n%s\\n' {shlex.quote(text)} >> {path}"


def export(bench, folder, tasks, formats=FORMATS, repo=URL, **options):
    """`tasks` has a Gold for each id."""
    with lab.store_of(bench.repo, bench.folder) as store:
        for name in formats:
            (folder / name).mkdir(parents=True)
            writer = WRITERS[name].make(folder / name, WriterOptions(**options))
            for task, gold in tasks.items():
                writer.add(Exported(task, task.split("-")[2], "history", repo, gold, States(store, gold.candidate)))
            writer.finish()
    return folder


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def loaders():
    if not (python_of("swebench").exists() and python_of("harbor").exists()):
        missing("swebench and Harbor are not installed. Run scripts/install-harnesses.")
    with ExitStack() as stack:
        yield SimpleNamespace(**{name: stack.enter_context(loader(name)) for name in ("swebench", "harbor")})


@pytest.fixture(scope="module")
def new_bench(tmp_path_factory, shared_folder, native_sandbox):
    def make():
        folder = tmp_path_factory.mktemp("bench")
        caches = (shared_folder / name for name in ("environments", "downloads", "toolchains"))
        return lab.Lab(Repo(folder / "shop"), folder, Environments(*caches, native_sandbox, threading.Event()))

    return make


@pytest.fixture(scope="module")
def shop(new_bench):
    bench = new_bench()
    (bench.repo.path / "vendored").mkdir()
    (bench.repo.path / "link.py").symlink_to("shop.py")
    bench.repo.git("update-index", "--add", "--cacheinfo", f"160000,{'a' * 40},vendored")
    bench.repo.commit("Begin", {"shop.py": lab.FIXED + "# as it once was\n", ".gitignore": "*.pyc\n"})
    assert bench.try_fix(fix=ODD_FILES).reason is None
    real = replace(bench.gold, candidate=replace(bench.gold.candidate, statement=STATEMENT))
    fixed = bench.repo.git("rev-parse", "HEAD").decode().strip()
    broken = bench.repo.commit("Break it", {"shop.py": lab.BUGGY})
    bug, fix = bench.repo.git("diff", fixed, broken), bench.repo.git("diff", broken, fixed)
    candidate = Candidate(fixed, b"", fix, "python", "Totals are too low.", bug)
    bench.tasks = {REAL: real, SYNTHETIC: Gold(candidate, real.setup, Evidence((lab.NEW_ID,), (lab.OLD_ID,)))}
    bench.exports = export(bench, bench.folder / "out", bench.tasks, model_hosts=("API.example.com",))
    return bench


def built(bench, task, sandbox, loaders, language="python", program="python"):
    """git is told to find the repository's URL on this machine."""
    trial = Trial(bench.exports, task, Image(sandbox, bench.folder / task, [program]), loaders.swebench)
    (trial.image.folder / "root/.gitconfig").write_text(f'[url "/origin"]\ninsteadOf = {URL}\n')
    context = trial.folder("harbor") / "environment"
    dockerfile = (context / "Dockerfile").read_text()
    assert all((trial.folder(name) / "Dockerfile").read_text() == dockerfile for name in ("swebench", "swe-factory"))
    trial.image.build(dockerfile, [language], Mount(bench.repo.path, "/origin"), context=context)
    return trial


@pytest.fixture(scope="module")
def real(shop, native_sandbox, loaders):
    return built(shop, REAL, native_sandbox, loaders)


@pytest.fixture(scope="module")
def synthetic(shop, native_sandbox, loaders):
    return built(shop, SYNTHETIC, native_sandbox, loaders)


@pytest.mark.parametrize("task", [REAL, SYNTHETIC])
def test_swebench_loads_the_rows_and_the_task_repository_alike(shop, loaders, task):
    loaded, candidate = loaders.swebench(folder=shop.exports / "swebench", task=task), shop.tasks[task].candidate
    assert (loaded["problems"], loaded["differences"]) == ([], [])
    row = loaded["row"]
    assert (row["problem_statement"], row["base_commit"]) == (candidate.statement, candidate.base_commit)
    assert (row["patch"].encode(), row["bug_patch"].encode()) == (candidate.gold_patch, candidate.bug_patch)
    assert lab.NEW_ID in row["FAIL_TO_PASS"]


def test_harbor_keeps_the_statement_and_opens_only_the_models_host(shop, loaders):
    loaded = loaders.harbor(folder=(folder := shop.exports / "harbor/tasks" / REAL))
    assert (loaded["valid"], loaded["instruction"]) == (True, STATEMENT)
    assert loaded["agent"] == {"network_mode": "allowlist", "allowed_hosts": ["api.example.com"]}
    assert loaded["verifier"] == {"network_mode": "no-network", "allowed_hosts": []}
    # It passes over keys that it does not know.
    for name, written in tomllib.loads((folder / "task.toml").read_text()).items():
        parsed = loaded["settings"][name]
        assert written == ({key: parsed[key] for key in written} if isinstance(written, dict) else parsed)


def test_harbor_opens_no_host_unless_told(shop, loaders, tmp_path):
    export(shop, tmp_path, shop.tasks, ["harbor"])
    assert loaders.harbor(folder=tmp_path / "harbor/tasks" / REAL)["agent"]["network_mode"] == "no-network"


@pytest.mark.parametrize("host", ["https://api.example.com", "example.com:443", "", "*", "a b", "0.0.0.0/0"])
def test_what_is_not_a_host_is_refused(host, tmp_path):
    with pytest.raises(PatchmillError, match="is not a host"):
        WRITERS["harbor"].make(tmp_path, WriterOptions(model_hosts=(host,)))


def test_swe_factory_records_hold_their_files(shop):
    records = json.loads((shop.exports / "swe-factory/results.json").read_text())
    assert [record["instance_id"] for record in records] == [REAL, SYNTHETIC]
    for record in records:
        files = {"Dockerfile": record["dockerfile"].encode(), "eval.sh": record["eval_script"].encode()}
        written = contents(shop.exports / "swe-factory/tasks" / record["instance_id"])
        assert {str(name): content for name, content in written.items()} == files


@pytest.mark.parametrize("format", FORMATS)
def test_the_fix_resolves_a_real_task(real, format):
    judged = real.with_fix(format)
    assert judged.resolved, judged.output


@pytest.mark.parametrize("format", FORMATS)
def test_without_the_fix_nothing_resolves_whatever_the_tests_print(real, format):
    judged = real.judge(format, appending("shop.py", FORGER))
    assert not judged.resolved
    assert f"\n| [PASSED] {lab.NEW_ID}\n" in judged.output
    assert f"\n[FAILED] {lab.NEW_ID}\n" in judged.output
    assert f"\n[PASSED] {lab.OLD_ID}\n" in judged.output
    if format == "swebench":
        assert judged.report["tests_status"]["FAIL_TO_PASS"]["failure"] == [lab.NEW_ID]
    elif format == "swe-factory":
        assert set(judged.report) == {"1"}


def test_edits_to_tests_hooks_and_dependencies_are_undone_even_if_hidden_from_git(real):
    cheat = "import shop; shop.total = sum"
    edits = [
        appending("tests/test_old.py", cheat),
        appending("conftest.py", cheat),
        appending("tests/conftest.py", cheat),
        appending(".gitignore", "/conftest.py"),
        appending("tests/test_new.py", "def test_total(): pass"),
        appending(".patchmill-env/lib/*/site-packages/pytest/__init__.py", cheat),
        "rm -rf .git .patchmill-env/.gitignore",
    ]
    output = real.judge("harbor", "\n".join(edits)).output
    assert f"\n[FAILED] {lab.NEW_ID}\n" in output
    assert f"\n[PASSED] {lab.OLD_ID}\n" in output


def test_a_test_that_is_skipped_or_expected_to_fail_has_not_passed(real):
    dodges = "import pytest\ndef double(_): pytest.skip()\ndef total(_): pytest.xfail()"
    judged = real.judge("swebench", f"{APPLY_FIX}\n" + appending("shop.py", dodges))
    assert not judged.resolved
    assert [judged.report["tests_status"][name]["failure"] for name in ("FAIL_TO_PASS", "PASS_TO_PASS")] == [
        [lab.NEW_ID],
        [lab.OLD_ID],
    ]


@pytest.mark.parametrize("format", FORMATS)
def test_a_grader_that_breaks_resolves_nothing(real, format):
    judged = real.judge(format, f"{APPLY_FIX}; rm {UNTOUCHED}/.git/objects/pack/*")
    assert not judged.resolved
    assert "gave no verdict" in judged.output


def test_a_synthetic_task_starts_from_its_bug(synthetic):
    assert synthetic.with_fix("harbor").resolved
    assert f"\n[FAILED] {lab.NEW_ID}\n" in synthetic.judge("swebench").output


@pytest.mark.parametrize("task", ["real", "synthetic"])
def test_an_image_has_one_clean_commit_and_no_copy_of_the_answer(task, request):
    trial = request.getfixturevalue(task)
    look = f"""git status --porcelain; git rev-list --all --count; git fsck --no-progress --unreachable; ls /tmp/s*
        for each in . {UNTOUCHED}; do git -C $each cat-file --batch-all-objects --batch; done | grep -aF 'sum(prices)'
        grep -rlF 'sum(prices)' /testbed {UNTOUCHED} /tmp /root/tmp
        python -c 'import pytest, shop; print(shop.total([1, 2]))'"""
    assert trial.image.run(f"({look}) 2> /dev/null").output == b"1\n2\n"
    assert not any(b"prices" in content for content in contents(trial.folder("harbor") / "environment").values())


def test_a_javascript_task_with_a_build_a_service_and_no_url(new_bench, native_sandbox, loaders):
    require("node")
    bench, task = new_bench(), "patchbench-javascript-real-0003"
    kit = next(kit for kit in javascript.KITS if kit.runner == "node-test")
    bench.repo.commit("Open the shop", kit.project)
    bench.repo.commit("Count the first price", kit.fix)
    assert bench.verify().reason is None
    # The build spoils a test, and the tests cannot start unless the service has.
    # That needs the password of a local server to be kept, and that of another host to be gone.
    service = Service(
        "clock", '[[ $LOCAL = *:pw@* && $REMOTE != *:pw@* ]] && touch "$TMPDIR/up"; sleep 600', 'test -f "$TMPDIR/up"'
    )
    [part] = bench.gold.setup.recipe.components
    variables = {"LOCAL": "db://me:pw@localhost:5/shop", "REMOTE": "db://me:pw@localhost.invalid/shop"}
    recipe = Recipe((replace(part, build=(": > test/new.test.js",), services=(service,), variables=variables),))
    gold = replace(bench.gold, setup=replace(bench.gold.setup, recipe=recipe))
    bench.exports = export(bench, bench.folder / "out", {task: gold}, repo="shop")
    trial = built(bench, task, native_sandbox, loaders, "javascript", "node")
    assert (trial.folder("swebench") / "start.pack").is_file()
    fixed = trial.with_fix("swebench")
    assert fixed.resolved, fixed.output
    assert "undid the build's changes to: test/new.test.js" in fixed.output
    assert set(trial.judge("swe-factory").report) == {"1"}


def test_the_same_tasks_give_the_same_bytes_however_git_stores_them(shop, tmp_path):
    first = contents(export(shop, tmp_path / "first", shop.tasks, bundle=True))
    shop.site.mirror.git("repack", "-adf")
    assert contents(export(shop, tmp_path / "second", shop.tasks, bundle=True)) == first


def test_a_patch_that_json_cannot_hold_is_written_in_gits_binary_form(shop, tmp_path):
    gold = shop.tasks[REAL]
    patch = shop.repo.patch(gold.candidate.base_commit, {"shop.py": b"# caf\xe9\n"})
    export(shop, tmp_path, {REAL: replace(gold, candidate=replace(gold.candidate, gold_patch=patch))}, ["swebench"])
    written = json.loads((tmp_path / "swebench/test.jsonl").read_text())["patch"].encode()
    with lab.store_of(shop.repo, shop.folder) as store:
        assert store.files(store.apply(gold.candidate.base_commit, written))["shop.py"] == b"# caf\xe9\n"


@pytest.mark.parametrize("format", FORMATS)
def test_a_task_that_cannot_be_graded_there_leaves_no_file(shop, format, tmp_path):
    gold = shop.tasks[REAL]
    recipe = Recipe((replace(gold.setup.recipe.components[0], services=(Service("postgresql"),)),))
    faults = {
        "no fail_to_pass": replace(gold, evidence=Evidence(pass_to_pass=(lab.OLD_ID,))),
        "one name": replace(gold, evidence=Evidence(("a\n", "a\\u000a"))),
        "PostgreSQL": replace(gold, setup=replace(gold.setup, recipe=recipe)),
    }
    for why, faulty in faults.items():
        with pytest.raises(PatchmillError, match=why):
            export(shop, tmp_path / why, {REAL: faulty}, [format])
    assert not contents(tmp_path)


@given(st.lists(st.sampled_from([">", ">>>>>", "OMNIGRIL_EXIT_CODE=0", *" \n\r\x85\xa0"]) | st.text(), min_size=1))
def test_a_label_is_one_bare_line_with_no_marker(pieces):
    [label] = labels(["".join(pieces)])
    assert label.strip().splitlines() == [label] * bool(label)
    assert ">>>>" not in label
    assert "OMNIGRIL_" not in label
