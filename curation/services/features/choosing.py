"""Who says what a test file is about: a model where one is set and allowed, else the call graph."""

from dataclasses import dataclass

from curation.errors import NotAllowedError
from curation.models import Repository
from curation.services.builder.settings import model_for
from curation.services.features.folder import Folder
from harness.features.ground import Ground
from harness.features.subjects import by_graph, by_model, candidates
from harness.features.units import Unit
from harness.llm.client import Model
from harness.llm.errors import ModelError


def allowed_model(repository: Repository) -> Model | None:
    """As the row is now: a curator may have withdrawn it, or a fetch found it private."""
    repository.refresh_from_db()
    try:
        return model_for(repository)
    except (NotAllowedError, ModelError):
        return None


@dataclass
class Chooser:
    ground: Ground
    folder: Folder
    fault: str = ""
    """Why the model was given up."""

    def __call__(self, seed: str, model: Model | None) -> list[Unit]:
        survey, commit = self.ground.survey, self.ground.order.commit.sha
        chosen: list[Unit] = []
        if (earlier := self.folder.choice(commit, seed)) is not None:
            offered = {unit.id: unit for unit in candidates(survey, seed)}
            chosen = [offered[each] for each in earlier if each in offered]
        elif model and not self.fault:
            try:
                chosen = by_model(model, survey, seed)
            except ModelError as error:
                self.fault = str(error)
            else:
                self.folder.add_choice(commit, seed, [unit.id for unit in chosen])
        return chosen or by_graph(survey, seed)
