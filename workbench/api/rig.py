"""A rig test from start to certificate."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack

from msgspec.structs import replace

from workbench.api.arguments import only_clip
from workbench.api.inputs import Reading
from workbench.api.record import settings_of
from workbench.api.rig_table import add_to_table
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Table
from workbench.drawing.spec import Figure, as_figure
from workbench.engine.clips.dataset import SetupLike, Source, as_setup, gather
from workbench.engine.record.settings import InputSettings
from workbench.engine.rig import filing, job
from workbench.engine.rig.judging import judge_take
from workbench.engine.rig.procedure import Procedure, checked_procedure
from workbench.engine.rig.procedure_file import load_procedure, name_empty_rig
from workbench.engine.rig.result import Curve, Findings, Record
from workbench.plots.rig import criteria_table, curves_plot, results_table, sensor_table
from workbench.project.result import Origin, Result, plain
from workbench.report.privacy import hider
from workbench.report.template import Template, TemplateLike, as_template

ProcedureLike = Procedure | str | os.PathLike[str]


@dataclass(frozen=True)
class RigTest(Result):
    """A test that has been filed."""

    record: Record
    folder: Path
    curves: Sequence[Curve] = field(default=(), compare=False)

    def __repr__(self) -> str:
        return f"<RigTest no. {self.record.number}, {self.record.part!r}: {self.verdict}>"

    @property
    def verdict(self) -> str:
        """PASS, FAIL, BACKGROUND or INVALID."""
        return self.record.findings.verdict

    @property
    def reason(self) -> str:
        return self.record.findings.reason

    @property
    def take(self) -> Clip | None:
        """The filed take, with the set-up that it was judged by."""
        record = self.record
        return (
            Clip(self.folder / record.take, setup=record.procedure.setup) if record.take else None
        )

    @property
    def certificate(self) -> Path | None:
        """A test that was stopped has none."""
        return self.folder / self.record.certificate if self.record.certificate else None

    def table(self, view: str = "", **options: Any) -> Table:
        """Each criterion against its limit, or with "sensors" every sensor's figures."""
        make = sensor_table if view == "sensors" else criteria_table
        return make(self.record.procedure, self.record.findings)

    def figure(self, view: str = "", **options: Any) -> Figure:
        """The loudness or the level over time."""
        if not self.curves:
            raise InputError("This test has no curves. Use `measure` on its take.")
        return as_figure(curves_plot(self.record.procedure, self.record.findings, self.curves))

    def to_dict(self, view: str = "", **options: Any) -> dict[str, Any]:
        record, findings = self.record, self.record.findings
        criteria = []
        for place, criterion in enumerate(record.procedure.criteria):
            worst = findings.worst(place)
            own = {each.sensor: each.value for each in findings.readings if each.criterion == place}
            criteria.append(
                plain(criterion)
                | {name: getattr(worst, name, None) for name in ("value", "sensor", "empty_rig")}
                | {"verdict": worst.verdict if worst else "INVALID", "sensors": own}
            )
        said = ("number", "part", "test", "date", "operator", "sha256", "remarks")
        return plain(
            {name: getattr(record, name) for name in said}
            | {"procedure": record.procedure.name, "verdict": self.verdict, "reason": self.reason}
            | {"criteria": criteria, "calibrations": findings.calibrations}
            | {"take": self.take and self.take.path, "certificate": self.certificate}
        )


def rig_test(
    procedure: ProcedureLike,
    part: str,
    folder: Path,
    *,
    operator: str = "",
    template: TemplateLike = None,
    device: str = "",
    inputs: str | Sequence[int] = (),
    rate_hz: float | None = None,
    setup: SetupLike = None,
    progress: Progress = SILENT,
) -> RigTest:
    """Record a part and judge it. Its take, its certificate and a row of results go in `folder`.

    `setup` takes the place of the procedure's own.
    """
    settings = settings_of(device, None, inputs, rate_hz, setup)
    return record_part(procedure, part, folder, settings, operator, template, progress)


def record_part(
    procedure: ProcedureLike,
    part: str,
    folder: Path,
    settings: InputSettings,
    operator: str = "",
    template: TemplateLike = None,
    progress: Progress = SILENT,
) -> RigTest:
    """`rig_test`, with the input already described."""
    desk = _Desk(_loaded(procedure, settings.setup), part, folder, operator, template, progress)
    with desk.filing():
        with job.opened(desk.procedure, settings, progress) as live:
            path = desk.begin(".wav", f"recorded from {live.wait_open().device}")
            take = job.record(live, path, desk.procedure, progress)
        return desk.finish(*job.judge_recorded(take, desk.procedure, progress))


def certify(
    procedure: ProcedureLike,
    recording: Source,
    part: str,
    folder: Path,
    *,
    operator: str = "",
    template: TemplateLike = None,
    progress: Progress = SILENT,
    **reading: Unpack[Reading],
) -> RigTest:
    """Judge a file that is already recorded, and file a copy of it as `rig_test` files a take.

    `reading` says how it is read, as for `measure`. Every sensor is judged.
    """
    clip = only_clip(gather(recording, **reading), recording)
    if clip.source or not clip.path.is_file():
        raise InputError(f"{clip.path}: is no file, and a certificate names one. Check the name.")
    if reading.get("channel"):
        raise InputError("Every sensor is judged. To leave one out, give it the role ignore.")
    desk = _Desk(_loaded(procedure, clip.setup), part, folder, operator, template, progress)
    with desk.filing():
        stamp = clip.stamp()
        findings, curves = judge_take(clip, desk.procedure, progress.part(0, 0.9))
        ending = re.sub(r"[^\w.]", "", clip.path.suffix)[:10]
        ending = ".take" if ending.casefold() in (".pdf", ".") else ending
        source = f"copied from {Clip(clip.path).name} of {filing.moment(filing.written(clip.path))}"
        path = desk.begin(ending, source + f", judged over{clip.span}" * bool(clip.span))
        job.copy_in(clip, stamp, path)
        return desk.finish(findings, curves)


def record_empty_rig(
    procedure: ProcedureLike,
    folder: Path,
    *,
    device: str = "",
    inputs: str | Sequence[int] = (),
    rate_hz: float | None = None,
    setup: SetupLike = None,
    progress: Progress = SILENT,
) -> Procedure:
    """Record the running rig without a part, and give the procedure with that take.

    A procedure that is given as a file is changed to name it too.
    """
    settings = settings_of(device, None, inputs, rate_hz, setup)
    return record_reference(procedure, folder, settings, progress)[0]


def record_reference(
    procedure: ProcedureLike, folder: Path, settings: InputSettings, progress: Progress = SILENT
) -> tuple[Procedure, Findings]:
    """`record_empty_rig`, and how the empty rig stands to the limits."""
    loaded, folder = _loaded(procedure, settings.setup), Path(folder).absolute()
    loaded, findings = job.record_empty_rig(loaded, folder, settings, progress)
    if findings.verdict != "PASS":
        progress.warn(f"No part can pass until the rig is quieter. {findings.reason}")
    if not isinstance(procedure, Procedure):
        name_empty_rig(Path(procedure), Path(str(loaded.empty_rig)))
    return loaded, findings


def rig_tests(folder: Path) -> list[RigTest]:
    """The tests that are filed in a folder, in order."""
    return [RigTest(each, Path(folder)) for each in filing.read_records(Path(folder))]


def latest_tests(
    folder: Path, procedure: Procedure, most: int, progress: Progress = SILENT
) -> tuple[list[Record], Table]:
    """The newest records and their table, whose note counts the verdicts of all."""
    records = filing.read_records(folder)
    latest = {each.part.casefold(): each.findings.verdict for each in records}
    verdicts = [*latest.values()]
    counts = ", ".join(f"{verdicts.count(v):,} {v}" for v in sorted(set(verdicts), reverse=True))
    table = results_table(shown := records[::-1][:most], procedure, brief=True)
    note = f"Parts, by their latest test: {counts}." if records else ""
    return shown, Table(table.title, table.columns, table.rows, note=note)


def _loaded(procedure: ProcedureLike, setup: SetupLike) -> Procedure:
    if isinstance(procedure, Procedure):
        procedure = checked_procedure(procedure)
    else:
        procedure = load_procedure(os.fspath(procedure))
    return replace(procedure, setup=as_setup(setup) or procedure.setup)


class _Desk:
    """Files one test. All that it is given is checked before anything is recorded."""

    def __init__(
        self,
        procedure: Procedure,
        part: str,
        folder: Path,
        operator: str,
        template: TemplateLike,
        progress: Progress,
    ) -> None:
        self._part, self._operator = filing.part_number(part), filing.one_line(operator, "name")
        job.check_ready(procedure)
        self.procedure, self._folder, self._progress = procedure, Path(folder).absolute(), progress
        self._template: Template = as_template(template)
        self._record: Record | None = None

    @contextmanager
    def filing(self) -> Iterator[None]:
        """However a test that has begun ends, it keeps its record and its row."""
        with filing.writing_in(self._folder):
            try:
                yield
            finally:
                if self._record:
                    filing.keep(self._folder, replace(self._record, is_finished=True))
                    add_to_table(self._folder, self.procedure, self._progress)

    def begin(self, ending: str, source: str) -> Path:
        """Take the next number, and give the place of its take."""
        record = filing.begin(self._folder, self._part, self._operator, self.procedure, ending)
        self._record = replace(record, source=source)
        return self._folder / self._record.take

    def finish(self, findings: Findings, curves: Sequence[Curve]) -> RigTest:
        from workbench.report.certificate import certificate_bytes

        assert self._record
        hide = hider({str(self._folder / self._record.take), self.procedure.empty_rig or "none"})
        findings = replace(findings, reason=hide(findings.reason))
        record = job.completed(self._folder, self._record, self.procedure, findings)
        record = replace(record, certificate=f"{filing.stem_of(record)}.pdf", is_finished=True)
        content = certificate_bytes(record, curves, self._template, self._progress)
        self._progress.check()
        filing.write_new(self._folder / record.certificate, content)
        self._record = record
        for remark in record.remarks:
            self._progress.warn(remark)
        take = Clip(self._folder / record.take, setup=self.procedure.setup)
        return RigTest(record, self._folder, curves, origin=Origin(data={"take": [take]}))
