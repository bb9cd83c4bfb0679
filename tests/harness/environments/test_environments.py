"""Real builds, with each of the usual backends, against the package index."""

import http.server
import shutil
import subprocess
import threading
from dataclasses import replace

import pytest

from harness.environments import plain
from harness.environments.overrides import describe, parse_override
from harness.errors import PatchmillError
from harness.records import Reason
from harness.sandbox.unconfined import Unconfined
from tests.lab import BUGGY, FIX, FIXED, NEW_ID, NEW_TEST, OLD_ID, OLD_TEST, PROJECT
from tests.machine import require

METADATA_TEST = "from importlib.metadata import version\n\ndef test_version():\n    assert version('shop') == '1.2.0'\n"
METADATA_ID = "tests/test_version.py::test_version"


def pyproject(backend, requires, rest='version = "1.2.0"'):
    head = f'[build-system]\nrequires = {requires!r}\nbuild-backend = "{backend}"\n'
    return {"pyproject.toml": f'{head}[project]\nname = "shop"\ndescription = "A shop"\n{rest}\n'}


BACKENDS = {
    "hatch with a version from a tag": pyproject(
        "hatchling.build", ["hatchling", "hatch-vcs"], 'dynamic = ["version"]\n[tool.hatch.version]\nsource = "vcs"'
    ),
    "flit": pyproject("flit_core.buildapi", ["flit_core>=3.2,<4"]),
    "pdm": pyproject("pdm.backend", ["pdm-backend"]),
    "poetry": pyproject("poetry.core.masonry.api", ["poetry-core"]),
    "uv": pyproject("uv_build", ["uv_build"]),
    "setup.cfg": {
        "setup.py": "from setuptools import setup\nsetup()\n",
        "setup.cfg": "[metadata]\nname = shop\nversion = 1.2.0\n[options]\npackages = shop\npackage_dir =\n  =src\n",
    },
}


def lock_of(found):
    return next(iter(found.setup.locks.values())).split()


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_src_layout_is_built_and_tested_from_the_workspace(lab, backend):
    files = {"src/shop/__init__.py": BUGGY, "tests/test_old.py": OLD_TEST, "tests/test_version.py": METADATA_TEST}
    lab.repo.commit("Start", files | BACKENDS[backend])
    lab.repo.git("tag", "v1.2.0")
    lab.repo.commit("Fix", {"src/shop/__init__.py": FIXED, "tests/test_new.py": NEW_TEST})
    evidence = lab.verify().evidence
    assert (evidence.fail_to_pass, evidence.pass_to_pass, evidence.labels) == ((NEW_ID,), (OLD_ID, METADATA_ID), ())


def test_a_c_extension_is_compiled_for_each_side_and_each_candidate(lab):
    require("cc")
    source = """
        #include <Python.h>
        static PyObject *answer(PyObject *self, PyObject *args) { return PyLong_FromLong(41); }
        static PyMethodDef methods[] = {{"answer", answer, METH_NOARGS, NULL}, {NULL}};
        static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast", NULL, -1, methods};
        PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }
    """
    setup = "from setuptools import *\nsetup(name='fast', ext_modules=[Extension('fast', ['fast.c'])])\n"
    lab.repo.commit("Start", {"fast.c": source, "setup.py": setup})
    test = "import fast\n\ndef test_answer():\n    assert fast.answer() == 42\n"
    lab.repo.commit("Fix", {"fast.c": source.replace("41", "42"), "tests/test_fast.py": test})
    assert lab.verify().evidence.fail_to_pass == ("tests/test_fast.py::test_answer",)
    assert lab.grade({"fast.c": source.replace("41", "43")}).verdict == "unresolved"
    assert lab.grade({"fast.c": source.replace("41", "6 * 7")}).verdict == "resolved"


def test_dependencies_that_only_setup_py_can_tell_are_asked_of_it(lab):
    setup = (
        "from setuptools import setup\nsetup(name='shop', py_modules=['shop'], install_requires='IDNA'.lower().split())"
    )
    found = lab.try_fix(base={"setup.py": setup, "tests/test_old.py": "import idna\n" + OLD_TEST})
    assert found.evidence.pass_to_pass == (OLD_ID,)
    assert not any("shop" in line or "testbed" in line for line in lock_of(found))


def test_a_published_copy_of_the_project_is_not_in_the_environment(lab):
    """The project is called six, and its dependency needs six."""
    manifest = '[project]\nname = "six"\nversion = "9"\ndependencies = ["python-dateutil"]'
    lab.repo.commit("Start", {"src/six.py": "VALUE = 1\n", "pyproject.toml": manifest})
    test = "import six\n\ndef test_value():\n    assert six.VALUE == 2\n"
    lab.repo.commit("Fix", {"src/six.py": "VALUE = 2\n", "tests/test_value.py": test})
    found = lab.verify()
    names = [line.partition("==")[0] for line in lock_of(found)]
    assert (found.reason, "python-dateutil" in names, "six" in names) == (None, True, False)


def test_a_unittest_suite_in_a_file_that_pytest_would_pass_over(lab):
    suite = "import shop, unittest\n\nclass Shop(unittest.TestCase):\n    def testOld(self):\n        pass\n"
    lab.repo.commit("Start", {"shop.py": BUGGY, "tests.py": suite})
    new = "\n    def testNew(self):\n        self.assertEqual(shop.total([1]), 1)\n"
    lab.repo.commit("Fix", {"shop.py": FIXED, "tests.py": suite + new})
    evidence = lab.verify().evidence
    assert (evidence.fail_to_pass, evidence.pass_to_pass) == (
        ("tests.py::Shop::testNew",),
        ("tests.py::Shop::testOld",),
    )


def test_dependencies_are_those_of_the_commits_date_and_nearby_commits_share_them(lab):
    lab = lab.in_own_home()
    locks = []
    for number, date in enumerate(["2024-10-01", "2024-12-20", "2025-06-01"]):
        lab.repo.commit("Start", PROJECT | {"requirements.txt": "six\n"})
        lab.repo.commit("Fix", FIX | {"tests/test_new.py": f"{NEW_TEST}# {number}\n"}, date=f"{date}T00:00:00Z")
        locks.append(lock_of(lab.verify()))
    assert locks[0] == locks[1]
    assert ("six==1.16.0" in locks[0], "six==1.17.0" in locks[2]) == (True, True)
    assert len(list(lab.site.environments.folder.glob("*/ready"))) == 2


def test_what_cannot_be_resolved_at_the_date_is_resolved_without_and_labelled(lab):
    lab.repo.commit("Start", PROJECT | {"requirements.txt": "six>=1.17\n"})
    lab.repo.commit("Fix", FIX, date="2024-06-01T00:00:00Z")
    found = lab.verify()
    assert (found.reason, found.evidence.labels) == (None, ("undated_dependencies",))


def test_an_environment_is_rebuilt_from_its_lock(lab):
    pinned = "import six\nassert six.__version__ == '1.15.0'\n"
    lab.try_fix(base={"requirements.txt": "six\n"})
    locks = {name: lock.replace("six==1.17.0", "six==1.15.0") for name, lock in lab.gold.setup.locks.items()}
    lab.gold = replace(lab.gold, setup=replace(lab.gold.setup, locks=locks))
    assert lab.grade({"shop.py": pinned + FIXED}).verdict == "resolved"


def test_what_the_install_and_build_steps_make_is_in_every_run(lab):
    override = """
        extra_install = ["echo downloaded > $VIRTUAL_ENV/data"]
        extra_build = ["cp $VIRTUAL_ENV/data generated.txt"]
        variables = {WANTED = "downloaded"}
    """
    uses = "import os\nassert open('generated.txt').read().strip() == os.environ['WANTED']\n"
    found = lab.try_fix(
        base={".gitignore": "generated.txt\n"}, fix={"tests/test_new.py": uses + NEW_TEST}, override=override
    )
    assert found.evidence.fail_to_pass == (NEW_ID,)
    assert lab.in_own_home().grade({"shop.py": FIXED}).verdict == "resolved"


def test_an_override_cannot_leave_the_fixed_code_in_the_environment(lab):
    lab.try_fix(base=BACKENDS["flit"], override='build = []\nextra_install = ["pip install ."]')
    assert lab.grade({"shop.py": FIXED}).verdict == "resolved"
    assert lab.grade({"shop.py": None}).verdict == "unresolved"


def test_a_django_project_runs_with_the_settings_that_manage_py_names(lab):
    suite = "from django.test import TestCase\n\nclass Shop(TestCase):\n    def test_old(self):\n        pass\n"
    project = {
        "manage.py": "import os\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'settings')\n",
        "settings.py": "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}\n",
        "requirements.txt": "django\n",
    }
    found = lab.try_fix(base=project | {"app/__init__.py": "", "app/tests.py": suite})
    assert found.evidence.pass_to_pass == ("app/tests.py::Shop::test_old", OLD_ID)


def test_a_python_that_the_host_lacks_comes_from_conda_forge(lab, monkeypatch):
    require("micromamba")
    monkeypatch.setattr("harness.languages.python.environment.host_interpreters", tuple)
    checks = "import ssl, sys\nassert sys.version_info[:2] == (3, 12) and 'toolchains' in sys.base_prefix\n"
    found = lab.try_fix(fix={"tests/test_new.py": checks + NEW_TEST}, override='version = "3.12"')
    assert found.evidence.fail_to_pass == (NEW_ID,)


def test_a_failed_install_names_the_cause_and_keeps_the_log(lab):
    found = lab.try_fix(base={"requirements.txt": "six==0.0.0.404\n"})
    assert (found.reason, "six==0.0.0.404" in found.detail, b"$ pip install" in found.log) == (
        Reason.ENVIRONMENT,
        True,
        True,
    )


def test_the_hosts_index_is_used_and_its_password_reaches_neither_logs_nor_tests(lab, monkeypatch):
    seen = []

    class Index(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers["Authorization"])
            self.send_error(404)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Index) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"http://team:hunter2@127.0.0.1:{server.server_port}/simple")
        prints = "import os\nprint(os.environ)\n" + NEW_TEST.replace("    assert", "    print(os.environ)\n    assert")
        found = lab.in_own_home().try_fix(fix={"tests/test_new.py": prints}, override='extra_install = ["env"]')
        server.shutdown()
    assert (found.reason, any(seen), b"//****@" in found.log) == (None, True, True)
    assert b"hunter2" not in found.log + b"".join(run.log for run in found.runs)


def test_without_a_sandbox_the_verdicts_are_the_same(lab):
    lab = lab.in_own_home(Unconfined())
    found = lab.try_fix(base=BACKENDS["flit"] | {"tests/test_version.py": METADATA_TEST})
    assert (found.evidence.fail_to_pass, found.evidence.pass_to_pass) == ((NEW_ID,), (OLD_ID, METADATA_ID))


def test_plain_commands_replay_a_task_in_a_plain_clone(lab):
    lab.try_fix(base=BACKENDS["flit"] | {"tests/test_bad.py": "def test_bad():\n    assert False\n"})
    clone = shutil.copytree(lab.repo.path, lab.folder / "clone")

    def run(*command, stdin=None):
        return subprocess.run(command, cwd=clone, input=stdin, capture_output=True)

    run("git", "checkout", lab.gold.candidate.base_commit).check_returncode()
    for command in plain.setup_commands(lab.gold):
        run("sh", "-c", command).check_returncode()
    (tests,) = lab.test_commands()
    run("git", "apply", stdin=lab.gold.candidate.test_patch).check_returncode()
    assert f"FAILED {NEW_ID}".encode() in run("sh", "-c", tests).stdout
    run("git", "apply", stdin=lab.gold.candidate.gold_patch).check_returncode()
    after = run("sh", "-c", tests)
    assert (after.returncode, f"PASSED {NEW_ID}".encode() in after.stdout) == (0, True)


def test_a_described_recipe_is_a_valid_override_that_changes_nothing(lab):
    recipe = lab.try_fix().setup.recipe
    assert parse_override(describe(recipe)).apply(recipe.components[0]) == recipe.components[0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("build = [", "not valid TOML"),
        ("biuld = []", "no key 'biuld'"),
        ('build = "make"', "list of strings"),
        ('[variables]\nextra_build = "make"', "Move it above"),
        ('report = "out.xml"', "no 'command'"),
        ("version = 3.10", "in quotes"),
        ('variables = {"A B" = "c"}', "table of NAME"),
    ],
)
def test_a_bad_override_names_its_fault(text, words):
    with pytest.raises(PatchmillError, match=words):
        parse_override(text)
