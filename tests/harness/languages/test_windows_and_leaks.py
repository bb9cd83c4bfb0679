"""One small project in each language, as its context window and its leak screen see it."""

from dataclasses import dataclass
from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.context import MAX_LINES, context_window
from harness.languages.indexed import IndexedTree
from harness.languages.syntax import syntax_for
from harness.screening.leaks import screen, verdict


@dataclass(frozen=True)
class Project:
    """The first file has the bug, in `applyDiscount`, which `checkOut` calls. The test uses `sampleCart`."""

    files: dict
    test: str
    filler: str
    """A function, to take the place of each `@@`."""

    def tree(self, filling=0):
        def filled(path, text):
            filler = "".join(self.filler.replace("NAME", f"spare{len(path)}x{n}") for n in range(filling))
            return dedent(text).lstrip("\n").replace("@@\n", filler).encode()

        return {path: filled(path, text) for path, text in self.files.items()}


BODY = "(price) {\n" + "  price++;\n" * 8 + "}\n\n"
JAVASCRIPT = Project(
    {
        "lib/prices.js": "@@\nfunction applyDiscount(price, rate) {\n  return price - rate;\n}\n"
        "exports.applyDiscount = applyDiscount;\n",
        "lib/till.js": "const prices = require('./prices');\n@@\n"
        "exports.checkOut = (a) => prices.applyDiscount(a, 1);\n",
        "lib/samples.js": "@@\nexport function sampleCart() { return 1; }\n",
        "lib/unrelated.js": "@@\n",
        "test/a.test.js": "import { sampleCart } from '../lib/samples.js';\ndescribe('a cart', () => {\n"
        "  it('is cheap', () => sampleCart());\n});\n",
    },
    "test/a.test.js::a cart > is cheap",
    f"function NAME{BODY}",
)
TYPESCRIPT = Project(
    {
        "src/prices.ts": "@@\nexport const applyDiscount = (price: number, rate: number): number => {\n"
        "  return price - rate;\n};\n",
        "src/till.ts": "import { applyDiscount as less } from '@/prices';\n@@\n"
        "export function checkOut() { return less(1, 1); }\n",
        "src/samples.ts": "@@\nexport function sampleCart<T>(): T[] { return []; }\n",
        "src/index.ts": "export * from './samples.js';\n",
        "src/unrelated.ts": "@@\n",
        "tsconfig.json": '{ // paths\n"compilerOptions": {"baseUrl": ".", "paths": {"@/*": ["src/*"]}},}',
        "src/a.spec.ts": "import { sampleCart } from '.';\ntest('is cheap', () => { sampleCart(); });\n",
    },
    "src/a.spec.ts::is cheap",
    f"function NAME{BODY}",
)
GO = Project(
    {
        "prices.go": "package shop\n@@\nfunc applyDiscount(price, rate int) int {\n\treturn price - rate\n}\n",
        "till.go": "package shop\n@@\nfunc checkOut() int { return applyDiscount(1, 1) }\n",
        "samples/samples.go": "package samples\n@@\nfunc SampleCart() int { return 1 }\n",
        "unrelated/unrelated.go": "package unrelated\n@@\n",
        "go.mod": "module example.invalid/shop\n",
        "a_test.go": 'package shop\nimport "example.invalid/shop/samples"\n'
        "func TestCheap(t *T) { samples.SampleCart() }\n",
    },
    "a_test.go::TestCheap/with_a_rate",
    f"func NAME{BODY.replace('(price)', '(price int)')}",
)
RUST = Project(
    {
        "src/prices.rs": "@@\npub fn applyDiscount(price: i32, rate: i32) -> i32 {\n    price - rate\n}\n",
        "src/till.rs": "use crate::prices::{self};\n@@\npub fn checkOut() -> i32 { prices::applyDiscount(1, 1) }\n",
        "src/samples/mod.rs": "@@\npub fn sampleCart() -> i32 { 1 }\n",
        "src/unrelated.rs": "@@\n",
        "src/lib.rs": "mod prices;\nmod till;\nmod samples;\nmod unrelated;\npub use samples::*;\n",
        "Cargo.toml": '[package]\nname = "the-shop"\n',
        "tests/a.rs": "#[test]\nfn cheap() { assert_eq!(the_shop::sampleCart(), 1); }\n",
    },
    "tests/a.rs::cheap",
    f"fn NAME{BODY.replace('(price)', '(mut price: i32)').replace('++', ' += 1')}",
)
JAVA = Project(
    {
        "src/main/java/shop/Prices.java": "package shop;\nclass Prices {\n@@\n"
        "  static int applyDiscount(int price, int rate) {\n    return price - rate;\n  }\n}\n",
        "src/main/java/shop/Till.java": "package shop;\nclass Till {\n@@\n"
        "  int checkOut() { return Prices.applyDiscount(1, 1); }\n}\n",
        "src/main/java/data/Samples.java": "package data;\npublic class Samples {\n@@\n"
        "  public static int sampleCart() { return 1; }\n}\n",
        "src/main/java/other/Unrelated.java": "package other;\nclass Unrelated {\n@@\n}\n",
        "src/test/java/shop/ATest.java": "package shop;\nimport static data.Samples.*;\nclass ATest {\n"
        "  @Test void cheap() { sampleCart(); }\n}\n",
    },
    "src/test/java/shop/ATest.java::ATest::cheap[1]",
    f"void NAME{BODY.replace('(price)', '(int price)')}",
)
PROJECTS = {"javascript": JAVASCRIPT, "typescript": TYPESCRIPT, "go": GO, "rust": RUST, "java": JAVA}
each_project = pytest.mark.parametrize("project", PROJECTS.values(), ids=PROJECTS)


def with_fix(repo, tree):
    buggy = next(iter(tree))
    fixed = tree[buggy].replace(b"price - rate", b"price - price * rate / 100")
    return buggy, repo.patch(repo.commit("Start", tree), {buggy: fixed})


@each_project
def test_a_window_follows_imports_to_callers_and_to_what_the_test_uses(project, repo):
    tree = project.tree(filling=200)
    buggy, patch = with_fix(repo, tree)
    window = context_window(tree, tree, patch, [buggy], [project.test])
    shown = "".join(file.content for file in window).lower()
    assert [words for words in ("price - rate", "checkout", "samplecart") if words not in shown] == []
    assert not any("unrelated" in file.path.lower() for file in window)
    assert shown.count("\n") <= MAX_LINES
    assert shown.count("{") == shown.count("}")


@each_project
def test_naming_the_changed_function_leaks_and_naming_its_caller_does_not(project, repo):
    tree = project.tree(filling=3)
    _, patch = with_fix(repo, tree)
    findings = screen("The bug is in `applyDiscount`.", patch, tree)
    assert [(each.kind, each.text, each.severity) for each in findings] == [("function", "applyDiscount", "leak")]
    assert verdict(screen("`checkOut` charges too much.", patch, tree)) == "clean"
    assert verdict(screen("Use `price - price * rate / 100` instead.", patch, tree)) == "leak"


FRAMES = {
    "javascript": "    at Object.applyDiscount (/app/lib/prices.js:2:3)",
    "typescript": "    at applyDiscount (/app/src/prices.ts:2:3)",
    "go": "example.invalid/shop.applyDiscount(0x1, 0x1)\n\t/app/prices.go:3 +0x1d",
    "rust": "   3: shop::prices::applyDiscount\n             at ./src/prices.rs:2:5",
    "java": "\tat shop.Prices.applyDiscount(Prices.java:4)",
}


@pytest.mark.parametrize("language", PROJECTS)
def test_frames_other_spellings_and_renamed_code_lead_to_the_changed_line(language, repo):
    tree = PROJECTS[language].tree()
    buggy, patch = with_fix(repo, tree)

    def leaks(statement):
        findings = [each for each in screen(statement, patch, tree) if each.severity == "leak"]
        assert all(each.path == buggy and "price - " in each.code for each in findings)
        return {(each.kind, each.side) for each in findings}

    assert leaks(f"It fails\n```\n{FRAMES[language]}\n```") == {("function", "old"), ("line", "old")}
    assert leaks("apply_discount is off") == leaks("Fix apply discount") == {("function", "old")}
    assert leaks("Try `return p - p * r / 100`") == {("solution", "new")}
    # In Go, a small first letter makes it private.
    assert leaks("It fails\n```\napplyDiscount(1, 1)\n```") == ({("function", "old")} if language == "go" else set())


@each_project
@given(st.data())
def test_source_that_is_cut_anywhere_can_still_be_read(project, data):
    tree = project.tree(filling=1)
    path = data.draw(st.sampled_from([path for path in tree if syntax_for(path)]))
    cut = data.draw(st.integers(0, len(tree[path])))
    source, syntax = tree[path][:cut] + data.draw(st.binary(max_size=3)), syntax_for(path)
    lines = source.count(b"\n") + 1
    assert all(1 <= each.start_line <= each.end_line <= lines for each in syntax.definitions(source))
    assert all(each.path in tree for each in syntax.imports(source, path, IndexedTree(tree)))
    assert all(each.end_line <= lines for each in syntax.find_test(source, project.test.partition("::")[2]).own)
