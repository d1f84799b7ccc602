import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from workbench import ChannelSetup, InputError, Setup, load_setup, save_setup
from workbench.core.setup import ROLES

FACTORS = st.floats(1e-6, 1e6)
ROWS = st.builds(
    ChannelSetup,
    role=st.none() | st.sampled_from(ROLES),
    unit=st.sampled_from(["Pa", "g", "m/s²", "rpm"]),
    per_fs=st.none() | FACTORS,
    position_m=st.none() | st.tuples(*[st.floats(-9, 9)] * 3),
    pulses_per_rev=st.none() | st.floats(0.5, 360),
)


def loaded(folder, text):
    (folder / "rig.toml").write_text(text, encoding="utf-8")
    return load_setup(folder / "rig.toml")


@given(st.lists(ROWS, min_size=1, max_size=4))
@settings(max_examples=40, derandomize=True, deadline=None)
def test_what_is_saved_is_read_back(tmp_path_factory, rows):
    named = (replace(row, number=n, name=f'门 "{n}"') for n, row in enumerate(rows, 1))
    setup, path = Setup(tuple(named), "rig"), tmp_path_factory.mktemp("rig") / "rig.toml"
    save_setup(setup, path)
    assert load_setup(path) == setup


def test_letter_case_and_quoted_numbers_change_nothing(tmp_path):
    text = '[[Channel]]\nNumber = "2"\nROLE = "Microphone"\nmV_per_Pa = 50\n'
    row = ChannelSetup(2, role="microphone", unit="Pa", mv_per_unit=50)
    assert loaded(tmp_path, text) == Setup((row,), "rig")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "describes no channel"),
        ("[[channel]]\nrole = 'tacho'", "no number and no name"),
        ("[[channel]]\nnumber = 0", "number"),
        ("[[channel]]\nnumber = 1\nrole = 'mic'", "'mic' is no role"),
        ("[[channel]]\nnumber = 1\npa_per_fs = -1", "per_fs"),
        ("[[channel]]\nnumber = 1\npa_per_fs = nan", "per_fs"),
        ("[[channel]]\nnumber = 1\npa_per_fs = 1\ng_per_fs = 1", "contradicts"),
        ("[[channel]]\nnumber = 1\npa_per_fs = 1\nmv_per_pa = 1", "two calibrations"),
        ("[[channel]]\nnumber = 1\nposition_m = [1, 2]", "position_m"),
        ("[[channel]]\nnumber = 1\npulses = 2", "pulses"),
        ("[[channel]]\nnumber = 1\n[[channel]]\nnumber = 1", "twice"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        loaded(tmp_path, text)
