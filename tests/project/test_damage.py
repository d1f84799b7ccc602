import io
import multiprocessing
import sys
import time

import pytest
from PIL import Image

from tests.project.fuzz import fuzz_stored
from workbench.api import stored
from workbench.core.atomic import atomic_write, sweep
from workbench.core.errors import InputError
from workbench.core.photo import Photo
from workbench.engine.rig.procedure_file import load_procedure
from workbench.plots.plan import Plan, plan_plot
from workbench.project.store import Store
from workbench.report.document import Item, Report
from workbench.report.output import save_report
from workbench.report.template import Template, load_template


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_wrong_contents_give_a_result_or_one_line(tmp_path):
    for _, tried, refused, _ in fuzz_stored(tmp_path, 12, ["good-only", "squeak-rattle-gmm"]):
        assert 0 < refused <= tried


def write_for_ever(path):
    with atomic_write(path) as partial:
        partial.write_text("half")
        time.sleep(100)


@pytest.mark.skipif(sys.platform != "linux", reason="kills a fork, which needs Linux")
def test_only_a_dead_writers_file_is_swept_away(tmp_path):
    (path := tmp_path / "report.pdf").write_text("whole")
    writer = multiprocessing.get_context("fork").Process(target=write_for_ever, args=[path])
    writer.start()
    while not any(tmp_path.glob(".partial-*")):
        time.sleep(0.01)
    sweep()
    left = len(list(tmp_path.iterdir()))
    writer.kill()
    writer.join()
    sweep()
    assert left == 2 and list(tmp_path.iterdir()) == [path] and path.read_text() == "whole"


@pytest.mark.skipif(sys.platform != "linux", reason="kills a fork, which needs Linux")
def test_killing_the_window_loses_nothing_and_leaves_nothing(tmp_path):
    from tests.kills import kill_many

    found = kill_many(tmp_path, 2)
    assert found["edits"] > 0
    assert not any(found[name] for name in ("lost", "left behind", "strays", "errors"))


def test_a_stored_value_that_is_not_the_one_of_its_key_is_damaged(tmp_path):
    good, other = (stored.packed(value, [], tmp_path / "a.nwp", {}) for value in (1, "x"))
    key, items = stored.input_item("seed", good)
    with Store(tmp_path / "a.nwp", create=True) as store:
        store.put(items)
        assert stored.named_input(f"{store.path}#{key}", int) == 1
        store.put(dict.fromkeys(items, other))
        with pytest.raises(InputError, match="is damaged"):
            stored.named_input(f"{store.path}#{key}", int)


@pytest.mark.parametrize("suffix", [".pdf", ".pptx"])
@pytest.mark.parametrize("kind", ["EPS", "PNG"])
def test_a_stored_picture_must_be_a_whole_png_or_jpeg(tmp_path, kind, suffix):
    Image.radial_gradient("L").save(content := io.BytesIO(), kind)
    template = Template(logo=Photo(content.getvalue()[:-300], 256, 256))
    with pytest.raises(InputError, match="Choose it again"):
        save_report(Report("A", [Item("B", "C")], template=template), tmp_path / f"a{suffix}")


def test_a_plan_is_drawn_without_its_damaged_photo():
    plot = plan_plot({"Mic": (0, 0, 0)}, plan=Plan(photo=Photo(b"\x89PNG", 4, 3)))
    assert plot.marks[0].text.startswith("The photo is damaged")


def test_a_name_that_no_file_can_have_is_refused(tmp_path):
    (tmp_path / "a.toml").write_text(r'logo = "\u0000"')
    with pytest.raises(InputError, match="no file's name"):
        load_template(tmp_path / "a.toml")
    (tmp_path / "a.toml").write_text('empty_rig = "\\u0000"\ncriterion = []')
    with pytest.raises(InputError, match="no file's name"):
        load_procedure(tmp_path / "a.toml")
