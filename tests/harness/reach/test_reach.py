"""`HIT` and `MISS` in a line's comment say whether the tests get to it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.environments.overrides import parse_override
from harness.environments.planning import plan
from harness.languages.parsing import parse
from harness.mutation.grammars import grammar_of
from harness.reach.measure import measure_reach
from harness.reach.probes import with_probes
from harness.sources.history import candidate_from
from harness.states import States
from tests.kits import go, java, javascript, rust
from tests.kits.pytest import KITS as PYTHON_KITS
from tests.lab import store_of
from tests.machine import require

NODE = {kit.runner: kit for kit in javascript.KITS}
PYTHON = '''\
"""Doc."""
from __future__ import annotations
LIMIT = 3  # UNKNOWN
def total(prices):
\t"""Doc."""
\tassert total.__doc__ == __doc__ == "Doc."  # HIT
\tif not prices: raise ValueError
\tfor price in prices:
\t\tif price < 0:
\t\t\tbreak  # MISS
\tif prices:
\t\treturn sum(prices)  # HIT
\twith open("x"):  # MISS
\t\tpass  # MISS
def double(number): return number * 2  # UNKNOWN
'''
SCRIPT = """\
class Base {}
class Shop extends Base {
  constructor() {
    super()
    this.open = true // HIT
  }
}
function total(prices) {
  'use strict'
  if (this === globalThis || !new Shop().open)
    throw new Error() // MISS
  else if (prices.length > 5)
    return 0 // MISS
  switch (prices.length) {
    case 0:
      return 0 // MISS
    default:
      return prices[0] + prices[1] // HIT
  }
}
const double = (number) =>
  number * 2 // HIT
const half = (number) =>
  number / 2 // MISS
"""
GO = """\
package shop // Comment

func Total(prices []int) (sum int) {
	if len(prices) > 0 {
		goto add // HIT
	}
	sum = 1
add:
	sum += prices[0] + prices[1] // HIT
	switch sum {
	case 0:
		panic("no") // MISS
	}
	return
}

func Double(number int) int { return number * 2 } // HIT
func Half(number int) int { return number / 2 } // MISS
"""
RUST = """\
#![no_std]
#![forbid(unsafe_code)]
#![deny(warnings)]
const fn two() -> i32 { 2 } // UNKNOWN
const TWO: i32 = if true { two() } else { 0 };
pub fn total(prices: &[i32]) -> i32 {
    match prices.len() {
        0 =>
            0, // MISS
        _ => inner::sum(prices), // HIT
    }
}
mod inner {
    pub fn sum(prices: &[i32]) -> i32 {
        #[cfg(unix)]
        { return prices.iter().sum() } // HIT
        #[cfg(not(unix))]
        { 0 }
    }
}
pub fn double(number: i32) -> i32 { number * TWO } // HIT
"""
JAVA = """\
package shop;
public class Shop {
    Shop() {
        this(1);
        hashCode(); // HIT
    }
    Shop(int size) { super(); }
    public static int total(int... prices) {
        switch (prices.length) {
            case 0:
                return 0; // MISS
            default:
        }
        if (new Shop() == null)
            return 0; // MISS
        else
            return prices[0] + prices[1]; // HIT
    }
    public static int twice(int number) { return number * 2; } // HIT
}
"""
COMMONJS = f"#!/usr/bin/env node\n{SCRIPT}module.exports = {{ total, double }}"
CASES = {
    "python": (PYTHON_KITS[0], "shop.py", "\ufeff" + PYTHON.replace("\n", "\r\n")),
    "jest": (NODE["jest"], "shop.js", COMMONJS),
    "go": (go.KITS[0], "shop.go", GO),
    "rust": (rust.KITS[0], "src/lib.rs", RUST + rust.FIXED[rust.FIXED.index("#[cfg(test)]") :]),
    "java": (java.KITS[0], "src/main/java/shop/Shop.java", JAVA),
}


def measure(lab, kit, files, paths, **options):
    for program in kit.programs:
        require(program)
    lab.repo.commit("Open the shop", kit.project, date=kit.date)
    lab.repo.commit("Count the first price", kit.fix | files, date=kit.date)
    with store_of(lab.repo, lab.folder) as store:
        states = States(store, candidate_from(store, store.mirror.commit("HEAD")))
        recipe = plan(states, parse_override(kit.override), lab.site.environments)[0]
        built = {each.name: lab.site.environments.get(each, store, states.after) for each in recipe.components}
        return measure_reach(lab.site, store, states.after, recipe, built, paths, 200, **options)


def assert_as_marked(reach, path, source):
    marks = {"HIT": True, "MISS": False, "UNKNOWN": None}
    lines = enumerate(source.splitlines(), 1)
    expected = {number: marks[line.split()[-1]] for number, line in lines if line.endswith(tuple(marks))}
    assert reach.problem == ""
    assert {number: reach.reaches(path, number) for number in expected} == expected


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.xdist_group(kit.name)) for name, (kit, *_) in CASES.items()]
)
def test_probes_tell_the_lines_that_run_from_those_that_do_not(lab, name):
    kit, path, source = CASES[name]
    assert_as_marked(measure(lab, kit, {path: source.encode()}, [path], most_groups=1), path, source)


@pytest.mark.xdist_group("node-test")
def test_an_es_module_is_watched_and_each_line_names_its_test_files(lab):
    source = SCRIPT + "export { total, double }\n"
    head = (
        "import assert from 'assert';\nimport { describe, it } from 'node:test';\nimport * as shop from '../a.mjs';\n"
    )
    files = {
        "a.mjs": source,
        "test/a.test.mjs": head + javascript.OLD_TEST,
        "test/b.test.mjs": head + javascript.NEW_TEST,
    }
    reach = measure(lab, NODE["node-test"], files, ["a.mjs"])
    assert_as_marked(reach, "a.mjs", source)
    assert (reach.test_files("a.mjs", 22), reach.test_files("a.mjs", 18)) == (
        ("test/a.test.mjs",),
        ("test/b.test.mjs",),
    )


def test_a_test_that_the_probes_break_makes_every_line_unknown(lab):
    check = "import shop\n\n\ndef test_names():\n    assert shop.double.__code__.co_names == ()\n"
    reach = measure(lab, PYTHON_KITS[0], {"tests/test_names.py": check}, ["shop.py"])
    assert "test_names" in reach.problem
    assert (reach.reaches("shop.py", 2), reach.test_files("shop.py", 2)) == (None, ())


def test_a_test_that_fails_without_probes_too_hides_nothing(lab):
    files = {"tests/test_bad.py": "def test_bad():\n    assert False\n"}
    assert measure(lab, PYTHON_KITS[0], files, ["shop.py", "absent.py"], most_groups=1).reaches("shop.py", 2) is True


@given(
    st.sampled_from([case[1:] for case in CASES.values()] + [("a.ts", SCRIPT)]), st.sets(st.integers(0, 25), max_size=4)
)
def test_a_file_that_parses_still_does_with_probes(case, dropped):
    path, source = case
    source = "".join(line for at, line in enumerate(source.splitlines(keepends=True)) if at not in dropped).encode()
    grammar, probed = grammar_of(path).name, with_probes(path, source, 0)
    assert probed is None or not parse(grammar, probed.source).has_error
    assert probed is None or not parse(grammar, source).has_error
