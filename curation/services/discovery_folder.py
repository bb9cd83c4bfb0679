"""`discover --out`: a search that is also written as a stage folder."""

import uuid
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Any

from curation.exclusion import writing
from curation.jobs.foreground import run_here
from curation.models import Job
from curation.models.github import Discovery
from curation.services import discovering
from curation.services.progress import Progress
from harness.errors import PatchmillError
from harness.github import host
from harness.github.filters import Search
from harness.stages.folder import open_run

FILE = "repositories.jsonl"


class Run:
    def __init__(self, search: Search, out: Path | None) -> None:
        self.search, self.out, self.run_id = search, out, uuid.uuid4().hex[:12]

    @property
    def discovery(self) -> Discovery:
        return Discovery.objects.get(run_id=self.run_id)

    def records(self, progress: Progress) -> Generator[dict[str, Any], None, None]:
        """All that the search finds, those of an earlier run in the same folder first."""
        if self.out is None:
            yield from self._searched(discovering.begin(self.search, self.run_id), progress)
            return
        settings = {"github": host.api_url(), **self.search.model_dump(mode="json")}
        with open_run(self.out, "discover", settings) as folder:
            self.run_id, earlier = folder.run_id, folder.records(FILE)
            if not all(isinstance(each, dict) and isinstance(each.get("github_id"), int) for each in earlier):
                raise PatchmillError(
                    f"{folder.path / FILE} has a line with no github_id. Mend it, or use a new folder."
                )
            (folder.path / FILE).touch()
            with writing():
                # The folder may come from another home, and a kill may have left the home ahead of the folder.
                discovery = discovering.begin(self.search, self.run_id)
                discovering.keep(discovery, earlier)
            written = {each["github_id"] for each in earlier}
            with closing(self._searched(discovery, progress)) as records:
                for record in records:
                    if record["github_id"] not in written:
                        folder.append(FILE, record)
                    yield record

    def _searched(self, discovery: Discovery, progress: Progress) -> Generator[dict[str, Any], None, None]:
        yield from list(discovery.results.values_list("record", flat=True))
        if discovery.left:
            options = discovering.DiscoverOptions(discovery=discovery.pk)
            yield from run_here(Job.Kind.DISCOVER, None, options, {}, progress)
