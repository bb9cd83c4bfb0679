"""Which of a dataset's files hold a config and a split: as its card says, else as their names do."""

import posixpath
import re
from collections.abc import Collection, Sequence

from harness.errors import PatchmillError

Splits = dict[str, list[str]]

_DATA = re.compile(r"\.(parquet|jsonl|ndjson|json|csv|tsv)(\.gz)?$", re.IGNORECASE)
_NOT_DATA = re.compile(r"(^|/)(\.|__|(config|dataset_infos?|dataset_dict|state)\.json$)")
_SHARD = re.compile(r"(?:^|/)([\w.]+)-\d{5}-of-\d{5}")
_KEYWORDS = {"train": "train|training", "validation": "validation|valid|dev|val", "test": "test|testing|eval"}


def choose(configs: object, files: Sequence[str], config: str | None, split: str | None) -> tuple[str, str, list[str]]:
    """The config, the split and their files. `configs` is the card's. Raises PatchmillError, listing the choices."""
    data = sorted(path for path in files if _DATA.search(path) and not _NOT_DATA.search(path))
    described = [each for each in configs if isinstance(each, dict)] if isinstance(configs, list) else []
    if named := {str(each.get("config_name", "default")): each for each in described}:
        marked = next((name for name, each in named.items() if each.get("default")), "default")
        config = _one("config", named, config, marked)
        splits = _described(named[config], data)
    else:
        # With no configs in the card, a folder serves as one.
        folders = dict.fromkeys(["default", *(path.partition("/")[0] for path in data if "/" in path)])
        config = _one("config", folders, config, "default")
        splits = _by_name([path for path in data if config == "default" or path.startswith(f"{config}/")])
    if not (splits := {name: paths for name, paths in splits.items() if paths}):
        raise PatchmillError(
            f"Its config {config} has no Parquet, JSON or CSV file. Download the data and import that."
        )
    split = _one("split", splits, split, "test")
    return config, split, splits[split]


def _one(kind: str, names: Collection[str], wanted: str | None, usual: str) -> str:
    chosen = wanted or (next(iter(names)) if len(names) == 1 else usual)
    if chosen not in names:
        problem = f"It has no {kind} {wanted!r}" if wanted else f"It has several {kind}s"
        raise PatchmillError(f"{problem}. Give `--{kind}` with one of: {', '.join(names)[:1000]}.")
    return chosen


def _described(config: dict[str, object], data: list[str]) -> Splits:
    from fsspec.utils import glob_translate

    def matching(patterns: object) -> list[str]:
        listed = patterns if isinstance(patterns, list) else [patterns]
        globs = [posixpath.normpath(f"{config.get('data_dir') or '.'}/{each}") for each in listed]
        return [path for path in data if any(re.match(glob_translate(glob), path) for glob in globs)]

    given = config.get("data_files")
    if not given:
        return _by_name(matching("**"))
    if isinstance(given, dict):
        return {str(split): matching(patterns) for split, patterns in given.items()}
    if isinstance(given, list) and all(isinstance(each, dict) for each in given):
        return {str(each.get("split", "train")): matching(each.get("path")) for each in given}
    return {"train": matching(given)}


def _by_name(data: list[str]) -> Splits:
    splits: Splits = {}
    for path in data:
        if shard := _SHARD.search(path):
            splits.setdefault(shard[1], []).append(path)
    if not splits:
        for split, words in _KEYWORDS.items():
            splits[split] = [path for path in data if re.search(rf"(^|[-._ /\d])({words})[-._ /\d]", path)]
    return splits if any(splits.values()) else {"train": data}
