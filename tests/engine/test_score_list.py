import json

import numpy as np
import pytest
from click.testing import CliRunner

from tests.shared import shared
from workbench.cli.root import main
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.engine.evaluate.score_list import read_score_list, read_with_keys


def det(name, *options):
    return CliRunner().invoke(main, ["det", str(shared(f"hard-files/{name}")), "--json", *options])


def saved(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    return tmp_path / name


def test_spoofs_are_kept_apart_from_nontargets():
    found = json.loads(det("asv_three_keys.txt").stdout)
    assert (found["eer"], found["true_trials"], found["false_trials"]) == (0, 100, 100)
    assert found["against_spoofs"]["false_trials"] == 200
    assert found["against_spoofs"]["eer"] > 0.4


def test_distances_are_said_to_look_reversed(tmp_path):
    path = shared("hard-files/distances.csv")
    with pytest.raises(InputError, match="look reversed"):
        read_score_list(path)
    assert json.loads(det(path.name, "--alike", "lower").stdout)["eer"] == 0
    assert read_score_list(path, alike="higher").det.eer == 0.5
    headed = saved(tmp_path, "a.csv", path.read_text().replace("score", "Distance"))
    assert read_score_list(headed).det.eer == 0


def test_scores_at_chance_are_not_refused(tmp_path):
    rng = np.random.default_rng(0)
    for rows in [4, 20, 200] * 20:
        path = saved(tmp_path, "a.txt", "".join(f"{n % 2} {rng.normal()}\n" for n in range(rows)))
        assert len(read_score_list(path).scores) == rows


def test_kaldi_scores_take_their_labels_from_the_trials():
    scores, key = (shared(f"hard-files/kaldi_{name}.txt") for name in ("scores", "trials"))
    assert json.loads(det(scores.name, "--key", str(key)).stdout)["eer"] == 0
    with pytest.raises(InputError, match="--key"):
        read_score_list(scores)
    other = shared("hard-files/asv_three_keys.txt")
    lists = read_with_keys([key, scores, other])
    assert {path: each.det.eer for path, each in lists.items()} == {scores: 0, other: 0}


@pytest.mark.parametrize(
    ("scores", "key"),
    [
        ("a b 2.5\nb a 0.5\na c 1.5", "a c nontarget\nb a nontarget\na b target"),
        ("a b 2.5\nb a 0.5\na c 1.5", "Eval,,\nx,y,answer\na,c,no\nb,a,no\na,b,yes"),
        ("2.5 a b\n0.5 b a\n1.5 a c", "0 b a\n1 a b\n0 a c"),
        ("1 0 2.5\n0 1 0.5\n1 1 1.5", "1 1 nontarget\n0 1 nontarget\n1 0 target"),
        ("u1 2.5\nu2 0.5\nu3 1.5", "s u3 - A1 spoof\ns u1 - - bonafide\ns u2 - A2 spoof"),
        (
            "model\tsegment\tLLR\na\tb\t2.5\nb\ta\t0.5\na\tc\t1.5",
            "model,segment,targettype,sex\nb,a,nontarget,f\na,b,target,f\na,c,nontarget,m",
        ),
    ],
)
def test_a_key_is_matched_by_name_and_not_by_order(tmp_path, scores, key):
    found = read_score_list(saved(tmp_path, "s.txt", scores), saved(tmp_path, "k.txt", key)).det
    assert (found.targets.tolist(), found.nontargets.tolist()) == ([2.5], [0.5, 1.5])


def test_trials_that_only_one_file_has_are_counted(tmp_path):
    scores, warnings = saved(tmp_path, "s.txt", "a b 2.5\na c 0.5\na d 9.5"), []
    key = saved(tmp_path, "k.txt", "a b target\na c nontarget\na e target\na f target")
    assert read_score_list(scores, key, progress=Progress(warn=warnings.append)).det.eer == 0
    assert "no score for 2 of" in warnings[0] and "left out 1 trials" in warnings[1]
    for text, cause in [("x y target", "none of the trials"), ("a b 1\na b 0", "line 2.*second")]:
        with pytest.raises(InputError, match=cause):
            read_score_list(scores, saved(tmp_path, "k.txt", text))
