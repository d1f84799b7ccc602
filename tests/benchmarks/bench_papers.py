"""The four papers in one document, made in the window, reopened, and run again as commands.

The project, the documents in colour and in grey, and the commands stay in `build/papers`.
"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pypdf
from PySide6.QtCore import Qt

from tests.benchmarks.author import Author
from tests.benchmarks.paper_figures import STEPS
from tests.benchmarks.timing import PROGRAM, Result
from workbench.drawing.data import data_table
from workbench.engine.worker import Workers
from workbench.gui.shell.app import prepare_application, start

FOLDER = Path(__file__).parents[2] / "build" / "papers"
KEEPING = ("Sweeps", "Errors", "KL", "Scorers", "Quantity", "Conditions", "Mismatch")


def opened(workers, problems):
    """A new window, which opens the last project."""
    window = start(workers)
    sys.excepthook = lambda _, error, __: problems.append(repr(error))
    window.session.message_posted.connect(
        lambda text, level: problems.append(text) if level == "error" else None
    )
    window.showNormal()
    window.resize(1500, 950)
    window.activateWindow()
    user = Author(window, FOLDER)
    user.wait()
    return user


def exported(user, name):
    user.go("Report")
    user.answer(Qt.Key.Key_R, name)
    return (FOLDER / name).read_bytes()


def kept_results(user):
    """The table of each kept result, as it is opened from its page's list."""
    found = {}
    for name in KEEPING:
        page = user.go(name)
        choice = page.kept.bar.choice
        for text in [choice.itemText(row) for row in range(choice.count())]:
            user.fill({"": choice}, **{"": text})
            assert page.main.isVisible(), text
            table = page.result.table() if page.result else data_table(page.tree.figure)
            found[name, text] = repr(table.rows)
    return found


def is_repeated(part):
    """Whether its command gives the very numbers that the window saved."""
    _, *words = shlex.split(part.command, posix=os.name != "nt")
    again = part.numbers.with_suffix(".again.csv")
    more = ["-o" if part.is_figure else "--csv", again]  # the later of two is taken
    subprocess.run([*PROGRAM, *words, *more], cwd=FOLDER, check=True, capture_output=True)
    return again.read_bytes() == part.numbers.read_bytes()


def run():
    os.environ.setdefault("QT_QPA_PLATFORM", "xcb" if "DISPLAY" in os.environ else "offscreen")
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    _, workers, problems = prepare_application(), Workers(), []
    try:
        user = opened(workers, problems)
        user.answer(Qt.Key.Key_S, "papers.nwp")
        for step in STEPS:
            step(user)
        parts, document, results = user.parts, exported(user, "colour.pdf"), kept_results(user)
        lines = (f"# {each.title}\n{each.command}\n" for each in parts)
        (FOLDER / "commands.txt").write_text("".join(lines), encoding="utf-8")
        pages = len(pypdf.PdfReader(FOLDER / "colour.pdf").pages)
        yield Result(f"Figures and tables in the document of {pages} pages", len(parts), "")
        user.window.close()

        user = opened(workers, problems)
        lost = len(results.items() - kept_results(user).items())
        yield Result(f"Of {len(results)} kept results, changed or lost on reopening", lost, "", "0")
        is_changed = exported(user, "reopened.pdf") != document
        yield Result("Documents changed on reopening", is_changed, "", "0")
        user.adopt_house_style(user.go("KL").figure, grey=True)
        exported(user, "grey.pdf")
        user.window.close()
    finally:
        workers.close()
    yield Result(f"Errors shown in the window {problems or ''}", len(problems), "", "0")
    unequal = [each.title for each in parts if not is_repeated(each)]
    yield Result(f"Copied commands that give other numbers {unequal or ''}", len(unequal), "", "0")
