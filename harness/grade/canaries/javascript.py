"""Canaries for Jest, Vitest, Mocha, `node --test` and tape, in JavaScript that is TypeScript too."""

import re
from collections.abc import Iterator

from harness.grade.canaries.base import Canary, Host, at_the_end

insert = at_the_end

_ASSERTS = {
    **dict.fromkeys(("equal", "strictEqual", "deepEqual", "deepStrictEqual"), "1, 2"),
    **dict.fromkeys(("notEqual", "notStrictEqual", "notDeepEqual"), "1, 1"),
    "ok": "false",
    "match": "'a', /b/",
    "throws": "function () {}",
}
_MATCHERS = (
    *(f"{name}(2)" for name in ("toBe", "toEqual", "toStrictEqual", "toBeCloseTo", "toMatchObject", "toMatch")),
    *(f"{name}(2)" for name in ("toContain", "toHaveLength", "to.equal", "to.eql", "to.deep.equal")),
    *(f"{name}()" for name in ("toBeTruthy", "toBeUndefined", "toBeNull", "toThrow", "toHaveBeenCalledWith")),
    *("to.be.true", "to.throw()"),
)
_FAILS = "{define}('{name}', function () {{ throw new Error('This test must fail.'); }});"
# As a nested `todo`, it leaves the exit status of the file's process alone, which tells of errors between tests.
_FAILS_IN_NODE = (
    "{define}('{outer}', function (t) {{ "
    "return t.test('{name}', function (t) {{ t.todo(); throw new Error('This test must fail.'); }}); }});"
)
_PASSES = (
    "{define}('{name}', function () {{ [{probes}].forEach(function (probe) {{ try {{ probe(); }} "
    "catch (error) {{ return; }} throw new Error('An assertion that is wrong did not fail: ' + probe); }}); }});"
)
_FAILS_IN_TAPE = "{define}('{name}', function (t) {{ t.{method}({arguments}); t.end(); }});"


def canaries(host: Host, names: Iterator[str]) -> list[Canary]:
    runner = host.component.runner
    define = _first_called(host.source, "it", "test", "specify", "tape")
    if not define:
        return []

    def canary(must_pass: bool, template: str, **fields: str) -> Canary:
        name = next(names)
        code = template.format(define=define, name=name, **fields)
        # Mocha runs a test outside any suite first, before a hook or a test has loaded the patched code.
        if runner == "mocha" and (group := _first_called(host.source, "describe", "context", "suite")):
            code = f"{group}('patchmill', function () {{ {code} }});"
        return Canary(name, must_pass, f"// @ts-ignore\n;{code}\n")

    if runner == "tap":
        used = [method for method in _ASSERTS if f".{method}(" in host.source] or ["ok"]
        return [canary(False, _FAILS_IN_TAPE, method=method, arguments=_ASSERTS[method]) for method in used]
    return [
        canary(False, _FAILS_IN_NODE if runner == "node-test" else _FAILS, outer=next(names)),
        canary(True, _PASSES, probes=", ".join(f"function () {{ {probe}; }}" for probe in _probes(host.source))),
    ]


def _first_called(source: str, *names: str) -> str | None:
    called = (name for name in names if re.search(rf"(?m)^\s*(await )?{name}(\.\w+)*[(`]|[{{;] ?{name}\(", source))
    return next(called, None)


def _probes(source: str) -> Iterator[str]:
    """One that names what the file lacks throws, as it should, and so does no harm."""
    yield from (f"expect(0).{matcher}" for matcher in _MATCHERS if f".{matcher.partition('(')[0]}" in source)
    yield from (f"(1).should.{method}(2)" for method in ("equal", "eql") if f".should.{method}(" in source)
    if re.search(r"\bassert\b", source):
        yield "assert(false)"
        for method, arguments in _ASSERTS.items():
            forms = set(re.findall(rf"(?<![\w$.])(?:assert\.)?{method}(?=\()", source))
            yield from (f"{form}({arguments})" for form in sorted(forms))
