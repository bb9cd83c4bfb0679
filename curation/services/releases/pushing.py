from collections.abc import Iterator, Mapping
from typing import Any

from curation.models import Job
from curation.services.progress import Progress


def work(job: Job, repos: Mapping[str, str], progress: Progress) -> Iterator[Any]:
    raise NotImplementedError
