"""Bringing in a dataset's data files. No script of the dataset is fetched or run."""

from dataclasses import dataclass
from pathlib import Path

from harness.errors import PatchmillError
from harness.hub.client import TIMEOUT_SECONDS, connect
from harness.hub.layout import choose
from harness.licences import expressions


@dataclass(frozen=True)
class Download:
    name: str
    revision: str
    """The commit that all of the files are from."""
    config: str
    split: str
    licence: str
    """Its card's, in SPDX. Empty if the card gives none."""
    files: tuple[Path, ...]


def download(
    name: str, folder: Path, *, config: str | None = None, split: str | None = None, revision: str | None = None
) -> Download:
    """Writes the files under `folder`. Raises PatchmillError."""
    with connect(name) as api:
        info = api.dataset_info(name, revision=revision, timeout=TIMEOUT_SECONDS)
        card = vars(info.card_data) if info.card_data else {}
        held = [each.rfilename for each in info.siblings or ()]
        try:
            config, split, paths = choose(card.get("configs"), held, config, split)
        except PatchmillError as error:
            raise PatchmillError(f"Cannot import {name}. {error}") from None
        files = tuple(
            Path(api.hf_hub_download(name, path, repo_type="dataset", revision=info.sha, local_dir=folder))
            for path in paths
        )
    return Download(name, info.sha or "", config, split, _licence(card.get("license"), bool(info.gated)), files)


def _licence(given: object, is_gated: bool) -> str:
    """A list does not say whether it is a choice, so all of it applies. So do the terms behind a gate."""
    names = [str(each) for each in (given if isinstance(given, list) else [given]) if each]
    found = [expressions.canonical(name) or "LicenseRef-other" for name in names if names != ["unknown"]]
    joined = expressions.all_of([*found, "LicenseRef-gated" * is_gated])
    return joined if len(joined) <= expressions.LONGEST else "LicenseRef-other"
