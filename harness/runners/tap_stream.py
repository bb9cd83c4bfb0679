"""The Test Anything Protocol, versions 12 to 14."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from harness.records import Status, TestResult

_POINT = re.compile(r"(not )?ok(?: +(\d{1,9}))?(?: +|$)(?:-(?: +|$))?(.*)")
_PLAN = re.compile(r"1\.\.(\d{1,9})\s*(#.*)?")
_DESCRIPTION = re.compile(r"((?:\\.|(?!(?<!\S)#\s*(?:skip|todo\b|time=\d)).)*+)(?:#\s*(\w+)\S*\s*(.*))?", re.IGNORECASE)
_DEEPEST = 32


@dataclass
class Point:
    name: str
    status: Status
    said: list[str] = field(default_factory=list)
    inner: list["Point"] = field(default_factory=list)


@dataclass
class Stream:
    points: list[Point] = field(default_factory=list)
    fault: str = ""
    """Why it is not whole. Lines that a test printed to look like results upset the count, and end up here."""
    _planned: int | None = None

    def add(self, point: Point, number: str | None) -> None:
        self.points.append(point)
        if number and int(number) != len(self.points):
            self.fault = self.fault or f"result {len(self.points)} is numbered {number}"

    def plan(self, count: int) -> None:
        self.fault = self.fault or ("it has two plans" if self._planned is not None else "")
        self._planned = count

    def close(self) -> "Stream":
        if self._planned is None:
            self.fault = self.fault or "it has no plan, so it may have been cut short"
        elif self._planned != len(self.points):
            self.fault = self.fault or f"it has {len(self.points)} of {self._planned} results"
        return self


def read(content: bytes) -> Stream:
    """Lines that are not TAP are passed over. A test whose subtests are not whole is an error."""
    levels = [Stream()]
    latest = Point("", Status.SKIPPED)
    opened: dict[int, Point] = {}
    yaml_indent = None
    for line in content.decode("utf-8-sig", errors="replace").split("\n"):
        words = line.strip()
        indent = len(line) - len(line.lstrip(" "))
        if yaml_indent is not None and (indent >= yaml_indent or not words):
            if (indent, words) == (yaml_indent, "..."):
                yaml_indent = None
            else:
                latest.said.append(line[yaml_indent:].rstrip())
            continue
        yaml_indent = indent if words == "---" and indent else None
        depth, askew = divmod(indent, 4)
        point, plan = _POINT.fullmatch(words), _PLAN.fullmatch(words)
        if words.startswith("Bail out!"):
            levels[0].fault = f"it bailed out ({words[9:].strip()[:200]})"
            break
        if words.startswith("#") and not words.startswith("# Subtest"):
            latest.said.append(words[1:].strip())
        elif words == "}" and not askew and depth in opened:
            _adopt(opened.pop(depth), levels, depth)
        elif (point or plan) and not askew and depth < _DEEPEST:
            levels += [Stream() for _ in range(depth + 1 - len(levels))]
            if plan:
                levels[depth].plan(int(plan[1]))
            elif point:
                latest = _point(point[3].removesuffix(" {"), passed=not point[1])
                levels[depth].add(latest, point[2])
                _adopt(latest, levels, depth)
                if words.endswith(" {"):
                    opened[depth] = latest
    return levels[0].close()


def _point(text: str, *, passed: bool) -> Point:
    match = _DESCRIPTION.match(text)
    name, directive, reason = match.groups("") if match else (text, "", "")
    status = Status.PASSED if passed else Status.FAILED
    if directive.lower() == "todo":
        status = Status.XFAIL
    elif directive.lower().startswith("skip") and passed:
        status = Status.SKIPPED
    return Point(re.sub(r"\\([\\#])", r"\1", name).strip(), status, [reason] if reason else [])


def _adopt(point: Point, levels: list[Stream], depth: int) -> None:
    """Gives the point the subtests that are open beneath it."""
    if len(levels) <= depth + 1:
        return
    inner = levels[depth + 1].close()
    del levels[depth + 1 :]
    point.inner = inner.points
    if inner.fault:
        point.said.append(f"Its subtests are not whole: {inner.fault}.")
        point.inner = []
    if point.status is Status.PASSED and (inner.fault or any(each.status.failing for each in inner.points)):
        point.status = Status.ERROR if inner.fault else Status.FAILED


def results(points: list[Point], *, leaves: bool, around: str = "") -> Iterator[tuple[str, TestResult]]:
    """Without `leaves`, the innermost subtests are assertions, whose failures are those of the test around them."""
    for point in points:
        name = around + (point.name or "(unnamed)")
        if point.inner or leaves or not around:
            yield name, TestResult(point.status, "" if point.status is Status.PASSED else _message(point))
            yield from results(point.inner, leaves=leaves, around=f"{name} > ")


def _message(point: Point) -> str:
    failed = (f"{each.name}\n{_message(each)}" for each in point.inner if each.status.failing)
    return "\n".join([*point.said, *failed]).strip()
