"""Events that sound alike: groups within a recording, and a search across recordings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from workbench.core.arrays import Array
from workbench.core.attempts import attempt, usable
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.processes import process_map
from workbench.core.progress import SILENT, Progress
from workbench.dsp.descriptor.describe import likeness
from workbench.engine.clips.sound import open_clip
from workbench.engine.methods.base import Example
from workbench.engine.methods.descriptor import comparer
from workbench.engine.methods.pretrained import Pretrained
from workbench.engine.recognition.extraction import choose_front_end, extract
from workbench.engine.recognition.recipe import load_recipe, method_of
from workbench.engine.scan.job import find_events, shortest_s
from workbench.engine.scan.result import LONG_S, SPEECH, Match, Scan
from workbench.engine.signals.spans import with_speeds
from workbench.project.model_file import Model

GROUP_LIKENESS = 0.58  # every two events of a group are at least this alike
MOST_LINKED = 2000  # further events join the group of the nearest among these
TAKE_S = 10.0  # a recording this short can match as a whole
MOST_MATCHES = 200


def group_events(scan: Scan, progress: Progress = SILENT, model: Model | None = None) -> Scan:
    """The scan, with a group number for each unnamed event. The largest group is 1."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    unnamed = [at for at, each in enumerate(scan.events) if not each.label and each.kind != SPEECH]
    rows, values = _vectors([scan.events[index].clip for index in unnamed], model, progress)
    clusters = [1] * len(rows)
    if len(rows) > 1:
        # Two more values, far apart, keep impacts, squeaks and buzzes in groups of their own.
        kinds = np.array([scan.events[unnamed[row]].character for row in rows])
        apart = (kinds[:, None] == ["squeak", "buzz"]) * np.sqrt(values.shape[1])
        values = np.column_stack([values, apart])
        linked = values[:: len(rows) // MOST_LINKED + 1]
        distances = squareform(-np.log(likeness(linked, linked) + 1e-30), checks=False)
        tree = linkage(np.maximum(distances, 0), "complete")
        found = fcluster(tree, -np.log(GROUP_LIKENESS), "distance")
        clusters = found[likeness(values, linked).argmax(axis=1)].tolist()
    numbers = {old: new for new, (old, _) in enumerate(Counter(clusters).most_common(), 1)}
    groups = {unnamed[row]: numbers[old] for row, old in zip(rows, clusters, strict=True)}
    events = (replace(event, group=groups.get(index)) for index, event in enumerate(scan.events))
    return replace(scan, events=tuple(events))


def find_similar(
    example: Clip,
    recordings: Sequence[Clip],
    sensitivity: str = "normal",
    progress: Progress = SILENT,
    model: Model | None = None,
) -> list[Match]:
    """The events and short takes among `recordings` that are most like `example`, best first."""
    work = attempt(partial(_candidates, sensitivity=sensitivity))
    results = process_map(work, recordings, progress.part(0, 0.7), "Scanning")
    found = [each for matches in usable(results, progress) for each in matches]
    # A selection over an event is described as that event, with the same margins as the others.
    own = [each for each in found if _holds(example, each)]
    query = (
        own[0].clip
        if len(own) == 1 and example.end_s is not None
        else replace(example, low_hz=None, high_hz=None)
    )
    others = [
        each
        for each in found
        if not _holds(example, each) and (each.event or each.clip.path != example.path)
    ]
    clips = [query, *(each.clip for each in others)]
    rows, values = _vectors(clips, model, progress.part(0.7, 1), encodes=True)
    if rows[:1] != [0]:
        raise InputError(f"{example.path}: the selection holds no sound. Select another part.")
    alike = likeness(values[:1], values[1:])[0].tolist()
    matches = [
        replace(others[row - 1], similarity=value)
        for row, value in zip(rows[1:], alike, strict=True)
    ]
    best = _without_repeats(sorted(matches, key=lambda each: -each.similarity))[:MOST_MATCHES]
    spans = [
        replace(m.clip, start_s=m.event.start_s, end_s=m.event.end_s) if m.event else m.clip
        for m in best
    ]
    return with_speeds(best, spans, progress.quiet())


def _candidates(clip: Clip, progress: Progress, sensitivity: str) -> list[Match]:
    with open_clip(clip, progress) as source:
        duration_s, rate_hz = source.duration_s, source.info.rate_hz
    # In a short take the fault may be the background, and its events only scraps of it.
    whole = [Match(clip, 0.0)] if duration_s <= TAKE_S else []
    if whole and duration_s < shortest_s(rate_hz):
        return whole
    found = find_events(clip, None, sensitivity, progress)
    return whole + [
        Match(event.clip, 0.0, event, near_speech=shared != event.clip)
        for event, shared in zip(found.events, found.clips_without_speech(), strict=True)
    ]


def _holds(selection: Clip, match: Match) -> bool:
    """Whether the match is the selected sound itself."""
    if match.event is None or not match.event.overlaps(selection):
        return False
    # A knock's selection does not hold the long buzz around it.
    length_s = (selection.end_s or np.inf) - (selection.start_s or 0)
    return not match.event.is_long or length_s >= LONG_S / 2


def _without_repeats(matches: Sequence[Match]) -> list[Match]:
    """A short take is listed either whole or by its events, whichever matches better."""
    whole: dict[object, bool] = {}
    return [m for m in matches if whole.setdefault(m.clip.path, not m.event) == (not m.event)]


def _vectors(
    clips: Sequence[Clip], model: Model | None, progress: Progress, encodes: bool = False
) -> tuple[list[int], Array]:
    """The indices of the clips that could be embedded, and their vectors.

    If it `encodes`, a model's pretrained encoder has a part, which changes the scale of likeness.
    """
    if not clips:
        return [], np.empty((0, 0))
    one_a_file = list({(clip.path, clip.channel): clip for clip in clips}.values())
    front_end = choose_front_end(one_a_file, load_recipe("default"), progress.quiet().muted())
    method = method_of(model) if model else None
    own = encodes and model and isinstance(method, Pretrained) and method.comparing(model)
    embedder, vector = own or (comparer(method), comparer(method).vector)
    found = extract(clips, embedder, replace(front_end, unit="FS"), progress)
    described = {row: vector(e) for row, e in enumerate(found) if isinstance(e, Example)}
    return list(described), np.array([*described.values()])
