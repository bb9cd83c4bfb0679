"""One commit made ready for taking features out of: its environment validated, and its tests traced."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from harness.features.copies import copied_units
from harness.features.kinds import Unfit
from harness.features.survey import Survey, index_of, python_files
from harness.features.tracing import trace
from harness.git.store import Store
from harness.records import Component
from harness.sources.history import main_language
from harness.stages.build import Order, validated_bench
from harness.stages.shapes import Failure
from harness.workspace import Site


@dataclass(frozen=True)
class Ground:
    site: Site
    order: Order
    component: Component
    environment: Mapping[str, Any]
    """Its record."""
    survey: Survey


def not_python(language: str) -> Unfit:
    return Unfit(
        "not_python",
        f"Features are taken only from Python projects that pytest runs, and this is {language or 'no known language'}."
        " `patchmill inject` and `patchmill mine` take other languages.",
    )


def prepare(site: Site, store: Store, order: Order, log: bytearray, known: Mapping[str, Any] | None) -> Ground:
    """Raises Unfit. `known` is an earlier record of the environment. The result is of use until `store` is closed."""
    tree = store.files(order.commit.sha)
    if (language := main_language(tree)) != "python":
        raise not_python(language or "")
    try:
        bench, record = validated_bench(site, store, order, log, known)
    except Failure as failure:
        raise Unfit("no_environment", f"Its environment is unusable ({failure.category}): {failure.error}") from None
    if bench.component.runner != "pytest":
        raise not_python(f"run by {bench.component.runner}")
    traced = trace(bench.workspace, bench.component, *python_files(tree), order.timeout)
    index = index_of(tree, traced)
    verified = {point["id"] for point in record["verified_test_points"]}
    survey = Survey(index, traced, verified, copied_units(index, bench.environment.folder / "files"))
    return Ground(site, order, bench.component, record, survey)
