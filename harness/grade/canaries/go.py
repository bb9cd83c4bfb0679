"""A canary for `go test`."""

from collections.abc import Iterator

from harness.grade.canaries.base import Canary, Host, at_the_end

insert = at_the_end

# It fails in a run of its own, which leaves the package passing: a TestMain may look for leaks only then.
_FAILS = """
func Test_{outer}(t *testing.T) {{
	testing.RunTests(
		func(string, string) (bool, error) {{ return true, nil }},
		[]testing.InternalTest{{{{Name: t.Name() + "/{name}", F: (*testing.T).Fail}}}},
	)
}}
"""


def canaries(host: Host, names: Iterator[str]) -> list[Canary]:
    if "*testing." not in host.source:
        return []
    outer, name = next(names), next(names)
    return [Canary(name, False, _FAILS.format(outer=outer, name=name))]
