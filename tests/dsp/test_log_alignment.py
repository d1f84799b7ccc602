import numpy as np
import pytest

from tests.engines import RUN_UP, logged, random_drive
from workbench.core.errors import InputError
from workbench.core.signals import Signal
from workbench.dsp.rotation.alignment import align_log


@pytest.mark.parametrize("through_gears", [False, True])
@pytest.mark.parametrize(("seed", "late_s"), [(20, 12.34), (21, -1.7e9)])
def test_a_slow_log_finds_its_offset(through_gears, seed, late_s):
    drive = random_drive(120, seed)
    rpm = Signal(drive[0].times_s[400:2000], drive[0].values[400:2000])
    found = align_log(logged(drive[through_gears], late_s), rpm, through_gears=through_gears)
    assert found.offset_s == pytest.approx(late_s, abs=0.1, rel=0)
    assert found.overlap_s == pytest.approx(80, abs=1)


def test_a_short_log_and_an_rpm_with_gaps():
    rpm, _ = random_drive(200, 22)
    log = logged(Signal(rpm.times_s[:1200], rpm.values[:1200]), 5)
    broken = Signal(rpm.times_s, np.where(rpm.times_s % 10 < 3, np.nan, rpm.values))
    assert align_log(log, broken).offset_s == pytest.approx(5, abs=0.1)


def test_one_run_up_is_enough_for_a_log_of_rpm():
    assert align_log(logged(RUN_UP, 3), RUN_UP).offset_s == pytest.approx(3, abs=0.02)


@pytest.mark.parametrize("through_gears", [False, True])
def test_another_drive_a_steady_speed_and_no_speed_are_refused(through_gears):
    rpm, steady = random_drive(80, 23)[0], Signal([0, 80], [2000, 2000])
    other = logged(random_drive(80, 24)[through_gears], 0)
    for log, measured in [(other, rpm), (steady, steady), (Signal([], []), rpm)]:
        with pytest.raises(InputError, match="give the offset yourself"):
            align_log(log, measured, through_gears=through_gears)


def test_repeated_runs_are_refused_unless_the_clocks_narrow_it_down():
    rpm = random_drive(40, 25)[0]
    log = Signal(np.arange(3 * len(rpm.values)) * 0.05 - 2, np.tile(rpm.values, 3))
    with pytest.raises(InputError, match="several offsets"):
        align_log(log, rpm)
    assert align_log(log, rpm, within_s=10).offset_s == pytest.approx(2, abs=0.05)
