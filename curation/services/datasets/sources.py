"""Where the rows of an import are: at a path, in an upload, or on the hub."""

import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from django.core.files.uploadedfile import UploadedFile

from curation.services import sharing, sites
from curation.services.datasets.options import ImportOptions
from curation.services.progress import Progress
from curation.services.uploads import save_upload
from harness.errors import PatchmillError
from harness.formats.datasets import data_files
from harness.locking import scratch_folder
from harness.records import printable

LARGEST_UPLOAD = 500 << 20
_SUFFIX = re.compile(r"(?i)(\.(jsonl|ndjson|json|parquet|csv|tsv|txt))?(\.gz)?$")
# Many datasets have files of these names.
_SAYS_NOTHING = re.compile(r"(?i)(test|train|dev|validation|data|dataset|tasks|gold|results)(-\d+-of-\d+.*)?")


@dataclass(frozen=True)
class Source:
    name: str
    files: Sequence[Path]
    licence: str = ""
    hidden: str = ""
    """A folder of ours, which messages leave out."""


@contextmanager
def opened(options: ImportOptions, progress: Progress) -> Iterator[Source]:
    if options.hub:
        from harness import hub

        progress.report(0, 0, f"Downloading {options.hub}")
        with scratch_folder(sites.scratch()) as folder:
            found = hub.download(options.hub, folder, config=options.config, split=options.split)
            parts = (found.name, found.config if found.config != "default" else "", found.split)
            yield Source("/".join(filter(None, parts)), found.files, found.licence, f"{folder}/")
    elif options.upload:
        folder = _uploads() / options.upload
        sharing.bring(folder)
        if not folder.is_dir():
            raise PatchmillError("The uploaded file is no longer kept. Upload it again.")
        uploaded = list(folder.iterdir())
        files = uploaded if len(uploaded) == 1 else data_files(folder)
        yield Source(_stem(files[0]), files, hidden=f"{folder}/")
        sharing.forget(folder)
    else:
        path = Path(options.path or "")
        if not path.exists():
            raise PatchmillError(f"There is no file at {path}. Check the path.")
        stem = _stem(path)
        name = f"{path.parent.name}-{stem}" if _SAYS_NOTHING.fullmatch(stem) else stem
        yield Source(_tidy(name), data_files(path))


def keep_upload(files: Sequence[UploadedFile]) -> str:
    """Stores the files for a job, and returns the name that it finds them by."""
    if sum(file.size or 0 for file in files) > LARGEST_UPLOAD:
        raise PatchmillError(
            f"An upload can be at most {LARGEST_UPLOAD >> 20:,} MiB. Compress it with gzip, or use `patchmill import`."
        )
    folder = _uploads() / uuid.uuid4().hex
    folder.mkdir(parents=True)
    for file in files:
        save_upload(file, folder)
    sharing.hand_over(folder)
    return folder.name


def _uploads() -> Path:
    return sites.home() / "uploads"


def _stem(path: Path) -> str:
    return _tidy(_SUFFIX.sub("", path.name, count=1))


def _tidy(name: str) -> str:
    return re.sub(r"^[\W_]+", "", " ".join(printable(name).split()))[:200] or "dataset"
