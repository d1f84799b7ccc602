"""Heatmaps of the classes' Gaussian mixtures, all classes on one scale."""

from collections.abc import Sequence
from itertools import compress
from typing import Annotated, Literal

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.drawing.spec import Axis, Cells, ColourBar, Figure, Plot
from workbench.engine.recognition.identify import class_index
from workbench.engine.recognition.portraits import Portraits
from workbench.engine.recognition.portraits import portraits as portraits_of
from workbench.engine.settings import about
from workbench.models.mixture import Mixture, correlation
from workbench.project.model_file import Model

Moment = Literal["mean", "variance", "correlation"]

MOST_PANELS = 24

_MOMENT = about("Which moment of each class's Gaussian mixture to show")
_SUBJECT = about(
    "Show each Gaussian, heaviest first, not the mixture as a whole",
    options={"Whole mixture": False, "Per component": True},
)
_COMPONENT = about("Whose correlations to show, counting from the heaviest", 1)
_RELATIVE = about(
    "Scale each feature by its spread over all classes, or energy would drown the rest",
    flag="--relative/--raw",
    label="One scale",
)
_DIFFERENCES = about(
    "Also show the means of differences over time, which are near 0 for any sound",
    label="With Δ means",
)
_CLASSES = about(
    "Show only these classes",
    flag="--class",
    options=lambda model: {"All classes": ()} | {name: (name,) for name in model.classes},
)


def heatmap_figure(
    portraits: Portraits | Model,
    moment: Annotated[Moment, _MOMENT] = "mean",
    *,
    per_component: Annotated[bool, _SUBJECT] = False,
    classes: Annotated[Sequence[str], _CLASSES] = (),
    component: Annotated[int, _COMPONENT] = 1,
    relative: Annotated[bool, _RELATIVE] = True,
    differences: Annotated[bool, _DIFFERENCES] = False,
) -> Figure:
    """Heatmaps of the means, variances or correlations of a model's Gaussian mixtures."""
    portraits = portraits_of(portraits) if isinstance(portraits, Model) else portraits
    chosen = [class_index(portraits.classes, name) for name in classes]
    chosen = chosen or list(range(len(portraits.classes)))
    notes = [f"Model {portraits.model_name}."]
    if not portraits.decides:
        notes.append("These mixtures describe its training data; it does not score with them.")
    if (per_component or moment == "correlation") and len(chosen) > MOST_PANELS:
        notes.append(f"The first {MOST_PANELS} of {len(chosen)} classes.")
        chosen = chosen[:MOST_PANELS]
    mixtures = {portraits.classes[i]: _heaviest_first(portraits.mixtures[i]) for i in chosen}
    subject = "each component" if per_component else "the whole mixture"

    if moment == "correlation":
        subject = f"component {component}" if per_component else subject
        plots = _correlation_plots(mixtures, portraits.features, component if per_component else 0)
        if per_component and not portraits.mixtures[0].full:
            notes.append("A diagonal component has no correlations of its own.")
    else:
        # A lone class, scaled by itself, would show nothing but rounding errors.
        relative = relative and (per_component or len(portraits.classes) > 1)
        shown = np.array([not name.startswith("Δ") for name in portraits.features])
        shown |= differences or per_component or moment != "mean" or not shown.any()
        plots = _moment_plots(portraits, mixtures, moment, per_component, relative, shown)
        if not shown.all():
            notes.append("The means of differences over time are near 0, and are left out.")
        if relative:
            notes.append("Each feature is scaled by its mean and spread over all classes.")
    columns = min(len(plots), 2 if len(plots) <= 4 else 3 if len(plots) in (5, 6, 9) else 4)
    return Figure(f"{moment.capitalize()} of {subject}", plots, columns, " ".join(notes))


def _heaviest_first(mixture: Mixture) -> Mixture:
    order = np.argsort(-mixture.weights, kind="stable")
    return Mixture(mixture.weights[order], mixture.means[order], mixture.covariances[order])


def _correlation_plots(
    mixtures: dict[str, Mixture], names: list[str], component: int
) -> list[Plot]:
    if not 0 <= component <= (fewest := min(len(each.weights) for each in mixtures.values())):
        raise InputError(f"There is no component {component}. Choose one from 1 to {fewest}.")
    bar = ColourBar("Correlation coefficient", "", (-1, 1), "diverging")
    x, y = Axis(categories=names), Axis(categories=names, inverted=True)
    return [
        Plot(name, x, y, [Cells(correlation(covariance), bar)], square=True)
        for name, each in mixtures.items()
        for covariance in [each.matrices[component - 1] if component else each.covariance]
    ]


def _moment_plots(
    portraits: Portraits,
    mixtures: dict[str, Mixture],
    moment: str,
    per_component: bool,
    relative: bool,
    shown: Array,
) -> list[Plot]:
    means = np.array([each.mean for each in portraits.mixtures])
    variances = np.array([np.diag(each.covariance) for each in portraits.mixtures])
    centre, spread = means.mean(axis=0), np.sqrt(variances.mean(axis=0) + means.var(axis=0))

    def values(mixture: Mixture) -> Array:
        mixture = mixture.scaled(-centre / spread, 1 / spread) if relative else mixture
        if moment == "mean":
            return mixture.means if per_component else mixture.mean
        return mixture.variances if per_component else np.diag(mixture.covariance)

    panels = {name: values(mixture)[..., shown] for name, mixture in mixtures.items()}
    # A few tiny components would otherwise take the whole scale.
    top = (
        float(np.quantile(np.abs(np.vstack([*panels.values()])), 0.99 if per_component else 1))
        or 1.0
    )
    if moment == "mean":
        bar = ColourBar("Mean", "z-score" if relative else "", (-top, top), "diverging")
    else:
        bar = ColourBar("Relative variance" if relative else "Variance", "", (0, top))
    x = Axis("Feature", categories=list(compress(portraits.features, shown)))
    if not per_component:
        y = Axis("Class", categories=list(panels), inverted=True)
        return [Plot("", x, y, [Cells(np.array([*panels.values()]), bar)])]
    return [
        Plot(
            name, x, Axis("Component (weight)", categories=rows, inverted=True), [Cells(cells, bar)]
        )
        for name, cells in panels.items()
        for rows in [[f"{k + 1} ({weight:.0%})" for k, weight in enumerate(mixtures[name].weights)]]
    ]
