from curation.services.datasets.importing import import_dataset
from curation.services.datasets.options import ImportOptions
from curation.services.progress import Progress
from tests.published import jsonl


def run(path, repos=None, **options):
    return list(import_dataset(ImportOptions(path=str(path), **options), repos or {}, Progress()))


def saved(folder, rows, name="theirs.jsonl"):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(jsonl(rows))
    return folder / name


def outcomes(results):
    return [each.outcome for each in results]
