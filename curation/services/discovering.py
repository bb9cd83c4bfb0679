from collections.abc import Iterator
from typing import Any

from curation.models import Job
from curation.services.progress import Progress


def work(job: Job, progress: Progress) -> Iterator[Any]:
    raise NotImplementedError
