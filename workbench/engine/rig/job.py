"""Getting a part's take into its folder, by recording or copying it, and judging it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.engine.record.input import LiveInput
from workbench.engine.record.job import run_take, take_warnings
from workbench.engine.record.result import Take
from workbench.engine.record.sensors import TONE_S, calibrate_live
from workbench.engine.record.settings import InputSettings
from workbench.engine.rig import filing
from workbench.engine.rig.judging import judge_empty_rig, judge_take
from workbench.engine.rig.procedure import Procedure
from workbench.engine.rig.result import Curve, Findings, Record

RECORDED = "recorded"  # published when the input has closed
_SETTLE_S = 0.25  # a converter starts with zeros or a thump
_RECORDING = 0.75  # of the progress


def check_ready(procedure: Procedure) -> None:
    """Refuse a test that could only be INVALID, before a part is shaken for nothing."""
    if procedure.lacks_empty_rig:
        raise InputError(
            f"{procedure.name}: limits the background, but has no take of the empty rig. "
            "Record one first."
        )
    if procedure.empty_rig and not Path(procedure.empty_rig).is_file():
        raise InputError(
            f"{procedure.empty_rig}: the empty rig's take is not there. Record it again."
        )


@contextmanager
def opened(
    procedure: Procedure, settings: InputSettings, progress: Progress
) -> Iterator[LiveInput]:
    """The input, once it has settled. It is closed when the block ends."""
    if not procedure.is_calibrated:
        raise InputError(
            f"{procedure.name}: has no calibrated sensor, so no part could pass. "
            "Give each sensor its calibration."
        )
    with LiveInput(replace(settings, setup=procedure.setup)) as live:
        _listen(live, _SETTLE_S, progress)
        yield live
    progress.publish(RECORDED)


def calibrate_channel(
    settings: InputSettings, number: int, rms: float, progress: Progress = SILENT
) -> tuple[float, float]:
    """Listen to a calibrator with this RMS. Gives what full scale is, and the tone's frequency."""
    with LiveInput(settings) as live:
        rate_hz = _listen(live, _SETTLE_S + TONE_S, progress)
        _, samples = live.read(live.frames - round(TONE_S * rate_hz), slice(number - 1, number))
    progress.publish(RECORDED)
    return calibrate_live(samples, rate_hz, f"Channel {number}", rms, progress)


def _listen(live: LiveInput, seconds: float, progress: Progress) -> int:
    """Wait until the input has been open for so long, and give its rate."""
    rate_hz = live.wait_open(progress).rate_hz
    while live.is_open() and live.frames < seconds * rate_hz:
        progress.check()
        live.wait()
    return rate_hz


def record(live: LiveInput, path: Path, procedure: Procedure, progress: Progress) -> Take:
    return run_take(live, path, procedure.duration_s, progress.part(0, _RECORDING).muted())


def judge_recorded(
    take: Take, procedure: Procedure, progress: Progress
) -> tuple[Findings, list[Curve]]:
    """The recorder knows of trouble that its file may not show, as when the disk is full."""
    progress.update(_RECORDING, "Judging")
    findings, curves = judge_take(take.clip, procedure, progress.part(_RECORDING, 0.95))
    warnings = take_warnings(take)
    if take.problem or (warnings and findings.verdict == "PASS"):
        reason = warnings[0].replace(f"{take.file}: ", "The file ")
        return structs.replace(findings, verdict="INVALID", reason=reason, readings=()), []
    return findings, curves


def record_empty_rig(
    procedure: Procedure, folder: Path, settings: InputSettings, progress: Progress = SILENT
) -> tuple[Procedure, Findings]:
    """The procedure with a new take of the empty rig, and how that rig stands to its limits."""
    with filing.writing_in(folder), opened(procedure, settings, progress) as live:
        take = record(live, filing.new_empty_rig_path(folder), procedure, progress)
    progress.update(_RECORDING, "Judging")
    findings = judge_empty_rig(take.clip, procedure, progress.part(_RECORDING, 1))
    flawed = next((each for each in findings.readings if each.verdict == "INVALID"), None)
    if flawed or not findings.readings:
        cause = f"{flawed.sensor}: {flawed.reason}" if flawed else findings.reason
        raise InputError(f"The empty rig's take was not adopted. {take.problem or cause}")
    return structs.replace(procedure, empty_rig=str(take.file)), findings


def copy_in(clip: Clip, stamp: object, path: Path) -> None:
    """File the take that was judged, since a rig may write its next under the same name."""
    with clip.path.open("rb") as source, path.open("xb") as copy:
        shutil.copyfileobj(source, copy)
    if clip.stamp() != stamp:
        raise InputError(f"{clip.path}: changed while it was judged. Wait until it is finished.")


def completed(folder: Path, begun: Record, procedure: Procedure, findings: Findings) -> Record:
    """The record of a take that is in its folder, with its findings and fingerprints."""
    digest, remarks = filing.sha256_of(folder / begun.take), list(begun.remarks)
    rig_digest = rig_date = ""
    with suppress(OSError):  # then the findings say that it is gone
        if rig := procedure.empty_rig and Path(procedure.empty_rig):
            rig_digest, rig_date = filing.sha256_of(rig), filing.written(rig)
    if digest == rig_digest:
        remarks.append("This take is the empty rig's own.")
    for other in filing.read_records(folder):
        if other.sha256 == digest:
            remarks.append(f"The same take was judged as no. {other.number}, part {other.part}.")
            break
    return structs.replace(
        begun,
        findings=findings,
        sha256=digest,
        empty_rig_sha256=rig_digest,
        empty_rig_date=rig_date,
        remarks=tuple(remarks),
    )
