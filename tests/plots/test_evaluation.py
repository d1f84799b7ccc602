from pathlib import Path

import numpy as np

from workbench.core.clip import Clip
from workbench.engine.evaluate.result import UNRELATED, Evaluation
from workbench.engine.evaluate.trials import Trials
from workbench.plots.evaluation import confusion_table


def evaluation(targets, closest):
    count = len(targets)
    clips = tuple(Clip(Path(f"{n}.wav")) for n in range(count))
    scores = np.eye(3)[closest] + np.arange(count)[:, None] / 100
    rest = np.array(targets), np.arange(count), scores, scores > 0.5, scores.max(axis=1)
    return Evaluation({"name": "r"}, "folds", "Score", ("a", "b", "c"), clips, *rest)


def test_confusions_are_listed_fullest_first_and_lead_to_a_recording():
    result = evaluation([0, 0, 1, 1, 1, 1, 2, UNRELATED], [0, 1, 1, 2, 2, 2, 2, 0])
    table = confusion_table(result)
    assert table.rows == [("b", "c", 3, 75.0), ("a", "b", 1, 50.0)]
    assert [clip.name for clip in table.clips] == ["3.wav", "1.wav"]
    assert confusion_table(evaluation([0, 1], [0, 1])).rows == []


def test_the_trials_of_one_class_leave_out_unrelated_and_unscored_clips():
    result = evaluation([1, 1, 0, 2, UNRELATED], [1, 0, 1, 2, 1])
    result.scores[3, 1] = np.nan
    trials = Trials.of(result, "b")
    np.testing.assert_allclose(trials.det.targets, [0.01, 1.0])
    assert [cells.tolist() for cells in trials.errors(0.5)] == [[[1, 1]], [[2, 1]]]
