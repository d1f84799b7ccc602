"""Recording a take from start to end."""

from collections.abc import Callable
from pathlib import Path

from workbench.audio.capture.growing_wav import already_there
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.wording import counted
from workbench.engine.record.input import LiveInput
from workbench.engine.record.result import Take
from workbench.engine.record.settings import InputSettings

SECONDS = (0.01, 86_400.0)


def record_take(
    path: Path, seconds: float, settings: InputSettings, progress: Progress = SILENT
) -> Take:
    """Record into a new WAV. A take that is cancelled, or ends early, keeps its file."""
    check_take(path, seconds)
    with LiveInput(settings) as live:
        live.wait_open(progress)
        return run_take(live, path, seconds, progress)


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
) -> Take:
    """Record until the take ends. `tick` is called about 20 times a second, and may stop it."""
    live.start(path, 0.0, seconds)
    while not (take := live.outcome()):
        progress.update(min(live.recorded_s / seconds, 1) if seconds else 0, "Recording")
        tick()
        live.wait()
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
    return warnings
