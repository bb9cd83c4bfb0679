"""Who says what a test file is about: a model where one is set and allowed, else the call graph."""

import threading
from dataclasses import dataclass

from curation.errors import NotAllowedError
from curation.models import Repository
from curation.services.builder.settings import model_for
from curation.services.features.folder import Folder
from harness.errors import CancelledError
from harness.features.ground import Ground
from harness.features.subjects import by_graph, by_model, candidates
from harness.features.units import Unit
from harness.llm import Model, ModelError


def allowed_model(repository: Repository) -> Model | None:
    try:
        return model_for(repository)
    except (NotAllowedError, ModelError):
        return None


@dataclass
class Chooser:
    ground: Ground
    folder: Folder
    model: Model | None
    stop: threading.Event
    fault: str = ""
    """Why the model was given up."""

    def __call__(self, seed: str) -> list[Unit]:
        if self.stop.is_set():
            raise CancelledError
        survey, commit = self.ground.survey, self.ground.order.commit.sha
        chosen: list[Unit] = []
        if (earlier := self.folder.choice(commit, seed)) is not None:
            offered = {unit.id: unit for unit in candidates(survey, seed)}
            chosen = [offered[each] for each in earlier if each in offered]
        elif self.model and not self.fault:
            try:
                chosen = by_model(self.model, survey, seed)
            except ModelError as error:
                self.fault = str(error)
            else:
                self.folder.add_choice(commit, seed, [unit.id for unit in chosen])
        return chosen or by_graph(survey, seed)
