"""Recording a take from start to end."""

from collections.abc import Callable
from pathlib import Path

from workbench.audio.capture.growing_wav import already_there
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.setup import SENSOR_ROLES
from workbench.core.wording import counted, listed
from workbench.engine.record.input import LiveInput
from workbench.engine.record.result import Take
from workbench.engine.record.settings import channel_names

CLIPPING = 0.999  # of full scale: a 16-bit converter stops just short of 1
SECONDS = (0.01, 86_400.0)


def check_take(path: Path, seconds: float | None) -> None:
    """Refuse what cannot be recorded, before the microphone is opened."""
    if seconds is not None and not SECONDS[0] <= seconds <= SECONDS[1]:
        raise InputError(f"A take cannot last {seconds:g} s. Give {SECONDS[0]} s to 24 hours.")
    if path.suffix.casefold() != ".wav":
        raise InputError(f"{path}: a take is a WAV file. End its name with .wav.")
    try:
        is_there, has_folder = path.exists(), path.absolute().parent.is_dir()
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: is no name for a file. Give another.") from error
    if is_there:
        raise already_there(path)
    if not has_folder:
        raise InputError(f"{path}: its folder is not there. Make it, or choose another.")


def run_take(
    live: LiveInput,
    path: Path,
    seconds: float | None,
    progress: Progress = SILENT,
    tick: Callable[[], object] = lambda: None,
    stop: Callable[[], object] | None = None,
) -> Take:
    """Record until the take ends. `tick` is called about 20 times a second.

    Given `stop`, Ctrl+C calls that, and is no error.
    """
    live.start(path, 0.0, seconds)
    while not (take := live.outcome()):
        try:
            if live.written:
                done = min(live.recorded_s / seconds, 1) if seconds else 0
                progress.update(done, f"Recording {clock(live.recorded_s)}")
            progress.check()
            tick()
            live.wait()
        except KeyboardInterrupt:
            if stop is None:
                raise
            stop()
    for warning in take_warnings(take):
        progress.warn(warning)
    return take


def take_warnings(take: Take) -> list[str]:
    """What the user should know about a take."""
    warnings = []
    if take.problem:
        warnings.append(f"{take.problem} The {take.duration_s:.1f} s until then are in the file.")
    if take.dropouts:
        warnings.append(
            f"{take.file}: has {counted(take.dropouts, 'dropout')}, where samples are missing. "
            "Each is marked. Close other programs, or record fewer inputs."
        )
    names = channel_names(take.inputs, take.setup)
    if take.peaks and not any(take.peaks):
        warnings.append(
            f"{take.file}: is silent. Check the inputs, and that the system allows this program "
            "the microphone."
        )
    rows = take.setup.channels if take.setup else ()
    others = {row.number for row in rows if row.said_role not in (None, *SENSOR_ROLES)}
    loud = [at for at, peak in enumerate(take.peaks) if peak >= CLIPPING and at + 1 not in others]
    if loud:
        warnings.append(
            f"{take.file}: reached full scale on {listed([names[at] for at in loud])}. "
            "Lower the gain, and calibrate again."
        )
    return warnings


def clock(seconds: float) -> str:
    """A length in whole seconds, such as 1:05."""
    minutes, rest = divmod(int(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02d}:{rest:02d}"
        if minutes > 59
        else f"{minutes}:{rest:02d}"
    )
