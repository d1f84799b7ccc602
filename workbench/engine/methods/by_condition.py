"""A set of models for each condition, of which the recognised condition chooses one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, ClassVar, Literal

import numpy as np

from workbench.core.arrays import Array, Arrays
from workbench.core.progress import Progress
from workbench.core.wording import listed
from workbench.engine.methods.base import IGNORED, Example, FrontEnd, Method, Scores, TrainingSet
from workbench.engine.methods.gaussian import Gaussian
from workbench.engine.methods.gmm import Gmm
from workbench.engine.methods.ubm import Ubm
from workbench.engine.settings import about
from workbench.models.shapes import Shapes
from workbench.project.model_file import Model

_RECOGNISER = Gmm(components=8, iterations=20)
_OWN = "recogniser."


class ByCondition(Method, frozen=True):
    """Figure 16 of the vehicle paper: the condition is recognised, and then its models score."""

    score_name: ClassVar[str] = "Score in the recognised condition"
    held_out_folds: ClassVar[int] = 3

    classifier: Annotated[Literal["ubm", "gmm"], about("The model in each condition")] = "ubm"
    components: Annotated[int, about("Gaussians in each of its mixtures", 1, 1024)] = 64
    recognise: Annotated[bool, about("Recognise the condition even where it is stated")] = True

    @property
    def inner(self) -> Method:
        if self.classifier == "ubm":
            return Ubm(components=self.components)
        return Gmm(components=self.components, normalise=True)

    def pooled(self) -> Method:
        return self.inner

    def enrolments(self, data: TrainingSet) -> Array:
        return Gaussian().enrolments(data)

    def fit(self, data: TrainingSet, progress: Progress) -> Arrays:
        names, places = Gaussian().places(data.examples)
        known = data.targets != IGNORED
        present, places = np.unique(places[known]), np.where(known, places, IGNORED)
        heard = replace(data, targets=places, classes=names).subset(known)
        arrays = _prefixed(_OWN, _RECOGNISER.fit(heard, progress.part(0, 0.1).muted()))
        for index, (place, step) in enumerate(progress.part(0.1, 1).shares(present.tolist())):
            lacking = np.setdiff1d(data.targets[known], data.targets[places == place])
            if len(lacking):
                progress.warn(
                    f"There is no take of {listed([data.classes[c] for c in lacking])} in "
                    f"{names[place] or 'the takes with no condition'}, so other conditions stand "
                    "in. Add those takes."
                )
            part = data.subset((places == place) | np.isin(data.targets, lacking))
            arrays |= _prefixed(f"{index}.", self.inner.fit(part, step))
        return arrays | {"conditions": np.array(heard.classes)}

    def score(self, arrays: Arrays, examples: Sequence[Example], progress: Progress) -> Scores:
        names = arrays["conditions"].tolist()
        places = _RECOGNISER.score(_part(_OWN, arrays), examples, progress.quiet()).values.argmax(1)
        folded = {name.casefold(): place for place, name in enumerate(names) if name}
        stated = np.array([folded.get(each.clip.condition.casefold(), -1) for each in examples])
        if not self.recognise:
            places = np.where(stated < 0, places, stated)
        rows, parts = [], []
        for place, step in progress.shares(np.unique(places).tolist()):
            rows.append(np.flatnonzero(places == place))
            own = [examples[row] for row in rows[-1].tolist()]
            parts.append(self.inner.score(_part(f"{place}.", arrays), own, step).values)
        values = np.concatenate(parts)[np.argsort(np.concatenate(rows))]
        return Scores(values, conditions=[names[place] for place in places])

    def check(self, model: Model, front_end: FrontEnd) -> None:
        names = tuple(Shapes(model.arrays).of_kind("U", "conditions", "any").tolist())
        _RECOGNISER.check(
            replace(model, classes=names, arrays=_part(_OWN, model.arrays)), front_end
        )
        for place in range(len(names)):
            self.inner.check(replace(model, arrays=_part(f"{place}.", model.arrays)), front_end)

    def conditions(self, arrays: Arrays) -> list[str]:
        return [name for name in arrays["conditions"].tolist() if name]


def _prefixed(prefix: str, arrays: Arrays) -> dict[str, Array]:
    return {prefix + name: array for name, array in arrays.items()}


def _part(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}
