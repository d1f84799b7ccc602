import pytest

import workbench
from workbench.gui.widgets import forms


def test_the_dialog_may_replace_labels_and_an_export_but_no_recording(
    qapp, choose_file, make_takes, tmp_path
):
    def chosen(path):
        choose_file(path)
        return forms.ask_save_path(None, "Export", path.name)

    one, other = make_takes(["rattle"], 2)
    (labels := tmp_path / "labels.txt").write_text("0\t1\told\n")
    workbench.write_labels(chosen(labels), [workbench.Region(0.0, 0.1, "new")])
    assert workbench.read_labels(labels)[0].label == "new"
    for clip in (one, other):
        workbench.save_sound(clip, chosen(tmp_path / "heard.wav"))
    before = other.path.read_bytes()
    with pytest.raises(workbench.InputError, match="another name"):
        workbench.save_sound(one, chosen(other.path))
    assert other.path.read_bytes() == before
