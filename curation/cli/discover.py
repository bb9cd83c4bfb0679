from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from curation.cli.options import JsonOption, read_text
from curation.cli.output import emit, note, progress_display, say, shorten
from harness.errors import PatchmillError
from harness.wording import count

_FLAGS = {"names": "NAME", "languages": "--language", "licenses": "--license", "topics": "--topic"}


class Order(StrEnum):
    UPDATED = "updated"
    STARS = "stars"


def _day(words: str) -> Any:
    return typer.Option(metavar="DATE", help=words)


def discover(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="owner/name: look these up, and search for nothing.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write repositories.jsonl here, or go on with the run there.")
    ] = None,
    names_from: Annotated[Path | None, typer.Option(metavar="FILE", help="More names, one on each line.")] = None,
    keywords: Annotated[str | None, typer.Option(metavar="WORDS", help="In the name, description or topics.")] = None,
    language: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Can be repeated.  [default: all that can be mined]")
    ] = None,
    licence: Annotated[
        list[str] | None, typer.Option("--license", "--licence", metavar="KEY", help="Such as mit. Can be repeated.")
    ] = None,
    topic: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Can be repeated; all must match.")] = None,
    min_stars: Annotated[int | None, typer.Option(metavar="N", help="At least so many stars.  [default: 100]")] = None,
    max_stars: Annotated[int | None, typer.Option(metavar="N", help="At most so many stars.")] = None,
    created_after: Annotated[str | None, _day("Created on this day, such as 2025-01-31, or later.")] = None,
    created_before: Annotated[str | None, _day("Created on this day or earlier.")] = None,
    pushed_after: Annotated[str | None, _day("Last pushed to on this day or later.")] = None,
    pushed_before: Annotated[str | None, _day("Last pushed to on this day or earlier.")] = None,
    forks: Annotated[bool, typer.Option("--forks", help="Include forks.")] = False,
    archived: Annotated[bool, typer.Option("--archived", help="Include archived repositories.")] = False,
    private: Annotated[bool, typer.Option("--private", help="Include private ones that the token can see.")] = False,
    sort: Annotated[Order, typer.Option(help="Which come first.")] = Order.UPDATED,
    limit: Annotated[int | None, typer.Option(metavar="N", help="0 is every match.  [default: 100]")] = None,
    json: JsonOption = False,
) -> None:
    """Find repositories on GitHub."""
    from pydantic import ValidationError

    from curation.startup import start
    from harness.github.filters import Search

    given = {
        "names": [*(names or ()), *(_listed(names_from) if names_from else ())],
        "keywords": keywords,
        "languages": language,
        "licenses": licence,
        "topics": topic,
        "min_stars": min_stars,
        "max_stars": max_stars,
        "created_after": created_after,
        "created_before": created_before,
        "pushed_after": pushed_after,
        "pushed_before": pushed_before,
        "forks": forks,
        "archived": archived,
        "private": private,
        "sort": sort.value,
        "limit": limit,
    }
    try:
        search = Search.model_validate({name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        flags = [_FLAGS.get(str(name), f"--{name}".replace("_", "-")) for name in first["loc"][:1]]
        raise typer.BadParameter(first["msg"], param_hint=flags or None) from error
    start()
    from curation.services.discovery_folder import FILE, Run

    run, found = Run(search, out), 0
    with progress_display() as progress, closing(run.records(progress)) as records:
        for record in records:
            found += 1
            emit(record) if json else _show(record)
    discovery = run.discovery
    for warning in discovery.warnings:
        note(("warning: ", "yellow"), warning)
    if search.names and not found:
        raise PatchmillError("GitHub has none of these repositories. Check the names and GITHUB_TOKEN.")
    if not json:
        say()
        say((f"{found:,} of {discovery.matches or found:,} found", "bold"), f", in {out / FILE}" if out else "")
        if not found and language:
            say(f"Check that GitHub spells the language so: {', '.join(search.languages)}")
        advice = "patchmill mine OWNER/NAME --pulls" if found else "--min-stars 0"
        say(f"{'Mine one:' if found else 'Ask for less, as with:':<28}", (advice, "cyan"))


def _listed(path: Path) -> list[str]:
    names = [name for line in read_text(path).splitlines() if (name := line.partition("#")[0].strip())]
    if not names:
        raise PatchmillError(f"{path} names no repository. Write one owner/name on each line.")
    return names


def _show(record: dict[str, Any]) -> None:
    about = shorten(record.get("description", ""), 60)
    say(
        (f"{record['full_name']:<40}", "bold"),
        f" {count(record['stars'], 'star'):>14}  {record['language']:<11}",
        (about, "dim"),
    )
