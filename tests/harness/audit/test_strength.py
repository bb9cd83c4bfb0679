"""Each task fixes two functions. Its tests check `total` well, and never run the guard that `double` gains."""

from dataclasses import replace

import pytest

from harness.audit.strength import Strength, StrengthError, measure_strength
from harness.environments.overrides import parse_override
from harness.environments.planning import plan
from harness.records import Evidence, Gold, Setup, Verdict
from harness.serialise import dump, load
from harness.sources.history import candidate_from
from harness.states import States
from tests import lab as python
from tests.kits import go, java, javascript, rust
from tests.kits.pytest import KITS as PYTHON_KITS
from tests.lab import store_of
from tests.machine import require

NODE = next(kit for kit in javascript.KITS if kit.runner == "node-test")
TYPED = """\
export function total(prices: number[]): number {
  return prices.slice(1).reduce((sum, price) => sum + price, 0);
}

export function double(number: number): number {
  return number * 2;
}
"""
HEAD = javascript.HEADS["node-test"].replace("../shop", "../dist/shop")
SCRIPTS = {"pretest": "eslint . && npm run build", "build": "tsc", "test": "node --test"}
TYPESCRIPT = replace(
    NODE,
    project={
        "package.json": javascript.manifest("", {"typescript": "~5.4.0"}, scripts=SCRIPTS),
        "tsconfig.json": '{"compilerOptions": {"outDir": "dist", "lib": ["es5"], "skipLibCheck": true}}',
        "src/shop.ts": TYPED,
        "test/old.test.js": HEAD + javascript.OLD_TEST,
    },
    fix={"src/shop.ts": TYPED.replace(".slice(1)", ""), "test/new.test.js": HEAD + javascript.NEW_TEST},
)
BRACED = "\nif (number < 0) {\nthrow new Error();\n}\nreturn number * 2;"
WEAK = {
    "python": (
        PYTHON_KITS[0],
        "shop.py",
        "return number * 2",
        "if number < 0:\n        raise Error()\n    return number * 2",
    ),
    "javascript": (NODE, "shop.js", "number * 2;", "{" + BRACED.replace("\n", "\n    ") + "\n    };"),
    "typescript": (TYPESCRIPT, "src/shop.ts", "\n  return number * 2;", BRACED),
    "go": (
        go.KITS[0],
        "shop.go",
        "{ return number * 2 }",
        '{\nif number < 0 {\npanic("Error")\n}\nreturn number * 2\n}',
    ),
    "rust": (rust.KITS[0], "src/lib.rs", "number * 2\n", 'if number < 0 {\npanic!("Error");\n}\nnumber * 2\n'),
    "java": (java.KITS[0], "src/main/java/shop/Shop.java", " return number * 2;", BRACED),
}


def task(lab, kit, more=None, base=None):
    """Without the contract's four runs: the measurement checks the gold patch itself."""
    for program in kit.programs:
        require(program)
    lab.repo.commit("Open the shop", kit.project | (base or {}), date=kit.date)
    lab.repo.commit("Count the first price", kit.fix | (more or {}), date=kit.date)
    with store_of(lab.repo, lab.folder) as store:
        states = States(store, candidate_from(store, store.mirror.commit("HEAD")))
        recipe = plan(states, parse_override(kit.override), lab.site.environments)[0]
        locks = {each.name: lab.site.environments.get(each, store, states.after).lock for each in recipe.components}
    lab.gold = Gold(states.candidate, Setup(recipe, locks), Evidence((kit.new_id,), (kit.old_id,)))
    return lab.gold


@pytest.mark.parametrize(
    "language", [pytest.param(name, marks=pytest.mark.xdist_group(kit.name)) for name, (kit, *_) in WEAK.items()]
)
def test_the_untested_half_of_a_fix_is_reported_and_the_tested_half_is_not(lab, language):
    kit, path, old, guarded = WEAK[language]
    gold = task(lab, kit, {path: kit.fix[path].replace(old, guarded)})
    found = measure_strength(lab.site, gold, 200, most=2)

    with store_of(lab.repo, lab.folder) as store:
        lines = store.files(store.apply(gold.candidate.base_commit, gold.candidate.gold_patch))[path].split(b"\n")
    raising = next(number for number, line in enumerate(lines, 1) if b"Error" in line)
    assert found.reach_problem == ""
    assert [(each.path, each.first, each.last) for each in found.unreached] == [(path, raising, raising)]
    assert (found.tried, len(found.survivors)) == (2, 1)
    assert all(each.path == path and raising - 2 <= each.line <= raising for each in found.survivors), found.survivors
    if language not in ("java", "typescript"):  # Their builds cost seconds.
        assert lab.grade(found.survivors[0].patch.encode()).verdict is Verdict.RESOLVED


@pytest.mark.parametrize(
    "language", [pytest.param(name, marks=pytest.mark.xdist_group(WEAK[name][0].name)) for name in list(WEAK)[1:]]
)
def test_a_sound_task_is_quiet(lab, language):
    kit, path, *_ = WEAK[language]
    second_bug = {path: kit.project[path].replace("number * 2", "number * 3")}
    comment = {path: kit.fix[path] + "// Every price counts.\n"}
    found = measure_strength(lab.site, task(lab, kit, comment, second_bug), 200, most=2)
    assert found == Strength(tried=2, untried=found.untried)


def test_a_sound_task_with_edits_that_cannot_matter_is_quiet(lab):
    guarded = python.FIXED.replace(
        "number):", 'number: int) -> int:\n    """Twice."""\n    if number < 0:\n        return 0'
    )
    checks = (
        "\n\ndef test_sign():\n    assert (shop.double(-1), shop.double(1), repr(shop.double(0.0))) == (0, 2, '0.0')\n"
    )
    checks += "    assert shop.double(0.5) == 1\n"
    more = {
        "shop.py": f'import os\n\n__version__ = "1.1"\n\n\n{guarded}',
        "tests/test_new.py": python.NEW_TEST + checks,
        "CHANGELOG.md": "Fixed.\n",
    }
    gold = task(lab, PYTHON_KITS[0], more, {"shop.py": f'__version__ = "1.0"\n\n\n{python.BUGGY}'})
    gold = replace(gold, evidence=Evidence((python.NEW_ID, "tests/test_new.py::test_sign"), (python.OLD_ID,)))
    steps = []
    found = measure_strength(lab.site, gold, 60, progress=lambda done, total: steps.append(done))
    assert found == Strength(tried=found.tried)
    assert steps == list(range(found.tried))
    assert found.tried >= 5


def test_a_boundary_that_no_test_checks_leaves_a_mutant_alive(lab):
    source = python.BUGGY.replace("sum(prices[1:])", "sum(prices) * (len(prices) < 9)")
    found = measure_strength(lab.site, task(lab, PYTHON_KITS[0], {"shop.py": source}), 60, most=6)
    [survivor] = found.survivors
    assert (survivor.kind, survivor.line, found.unreached) == ("mutant", 2, ())
    assert "-    return sum(prices) * (len(prices) < 9)" in survivor.diff
    assert "-    return sum(prices[1:])" in survivor.patch


def test_a_patch_that_cannot_load_is_no_evidence_and_the_cap_is_reported(lab):
    source = "FIRST = 0\n\n\ndef double(number):\n    return number * 2\n\n\nSTART = FIRST\n\n\n"
    source += "def total(prices):\n    return sum(prices[START:])\n"
    old = source.replace("FIRST = 0\n\n\n", "").replace("= FIRST", "= 1")
    found = measure_strength(lab.site, task(lab, PYTHON_KITS[0], {"shop.py": source}, {"shop.py": old}), 60, most=1)
    assert (found.tried, found.unbuilt, found.survivors) == (0, 1, ())
    assert found.untried >= 1


def test_a_survivor_in_a_file_with_crlf_and_latin_1_can_be_stored_and_scored(lab):
    def saved(source):
        return f"# coding: latin-1\n# größe\n{source}".replace("\n", "\r\n").encode("latin-1")

    fixed = python.FIXED.replace("number * 2", "abs(number) * 2")
    gold = task(lab, PYTHON_KITS[0], {"shop.py": saved(fixed)}, {"shop.py": saved(python.BUGGY)})
    found = measure_strength(lab.site, gold, 60, most=2)
    assert load(Strength, dump(found)) == found
    assert [(each.kind, each.line) for each in found.survivors] == [("partial_fix", 8)]
    assert lab.grade(found.survivors[0].patch.encode()).verdict is Verdict.RESOLVED


def test_a_gold_patch_that_does_not_resolve_is_an_error(lab):
    gold = task(lab, PYTHON_KITS[0], {"shop.py": python.BUGGY.replace("1:", "2:")})
    with pytest.raises(StrengthError, match=r"does not resolve.*test_total.*Verify it again"):
        measure_strength(lab.site, gold, 60)
