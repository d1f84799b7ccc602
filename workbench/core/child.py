"""A process for work that must keep time, whatever holds Python's lock in its parent."""

import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from pkgutil import resolve_name
from queue import SimpleQueue
from typing import IO, Any, NoReturn

from workbench.core.errors import InputError
from workbench.core.faults import report_fault

MARK = "WORKBENCH_CHILD"  # makes `workbench.__main__` call `serve`
Message = tuple[str, Any]


class Link:
    """Messages both ways through pipes. Sending never waits for the other side.

    `receive(kind, value)` is called on a thread. The last kind is `gone`, however the other ends.
    """

    def __init__(
        self, incoming: IO[bytes], outgoing: IO[bytes], receive: Callable[[str, Any], None]
    ) -> None:
        self._waiting: SimpleQueue[Message | None] = SimpleQueue()
        self._writer = threading.Thread(target=self._write, args=[outgoing], daemon=True)
        self._writer.start()
        threading.Thread(target=self._read, args=[incoming, receive], daemon=True).start()

    @property
    def backlog(self) -> int:
        """How many messages the other side has yet to take."""
        return self._waiting.qsize()

    def send(self, kind: str, value: Any = None) -> None:
        self._waiting.put((kind, value))

    def close(self, wait_s: float | None = 0) -> None:
        """Close the pipe after what has been sent."""
        self._waiting.put(None)
        self._writer.join(wait_s)

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            for message in iter(self._waiting.get, None):
                pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
                pipe.flush()

    def _read(self, pipe: IO[bytes], receive: Callable[[str, Any], None]) -> None:
        try:
            for message in _messages(pipe):
                receive(*message)
        finally:
            receive("gone", None)


class Child(Link):
    """Runs `main(link, inbox)`, which must return once its inbox has `gone`.

    What it raises arrives as `error`, in one line. Ctrl+C in a terminal does not reach it.
    """

    def __init__(self, main: Callable[..., None], receive: Callable[[str, Any], None]) -> None:
        self.process = start_program(
            {MARK: f"{main.__module__}:{main.__name__}"},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert self.process.stdin and self.process.stdout
        super().__init__(self.process.stdout, self.process.stdin, receive)

    def end(self, grace_s: float = 0) -> None:
        """Have it end, and kill it if it has not after `grace_s`."""
        self.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(grace_s)
        self.process.kill()
        self.process.wait()


def start_program(variables: dict[str, str], **options: Any) -> subprocess.Popen[bytes]:
    """Start this program again, with pipes. The variables tell `workbench.__main__` what it is."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "workbench"],  # the frozen program ignores the arguments
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | variables | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        **options,
    )


def take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Those from and to the parent, in which no library can then read or print."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for standard in (0, 1):
        os.dup2(2, standard)
    return pipes


def serve() -> NoReturn:
    """Be a child."""
    incoming, outgoing = take_pipes()
    inbox: SimpleQueue[Message] = SimpleQueue()
    main = resolve_name(os.environ.pop(MARK))
    link = Link(incoming, outgoing, lambda *message: inbox.put(message))
    try:
        main(link, inbox)
    except InputError as error:
        link.send("error", str(error))
    except Exception:
        link.send("error", report_fault(traceback.format_exc()))
    finally:
        link.close(None)
        os._exit(0)  # closing a device that is gone may never return


def _messages(pipe: IO[bytes]) -> Iterator[Message]:
    with suppress(EOFError, OSError, pickle.UnpicklingError), pipe:
        while True:
            yield pickle.load(pipe)
