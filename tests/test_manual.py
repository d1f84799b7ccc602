"""The manual's examples run, and its links, commands and options exist.

A page's examples run in order, in a folder of its own. A block with `title="NAME"` is saved under
that name for the later ones.
"""

import ast
import importlib
import json
import re
import shlex
import shutil
import textwrap
from dataclasses import dataclass
from functools import cache, wraps
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import workbench
from tests.manual_files import make_files
from workbench import api
from workbench.cli import main
from workbench.engine.features import FEATURES
from workbench.engine.methods import METHODS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r'^( *)```(\w*)(?: title="(.+?)")?\n(.*?)^\1```$', re.MULTILINE | re.DOTALL)
SET_UP = re.compile(
    r"python3? packaging/bootstrap\.py "
    r"(demo|test|lowest|benchmark|bundle|wine|installer|platforms)|pip install "
)
OUTPUT_OPTIONS = ("-o", "--csv", "--labels", "--scores", "--adopt")
# Printed output, folder listings, and code for other programs.
NOT_RUN = ("text", "matlab")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


@dataclass(frozen=True)
class Block:
    language: str
    name: str
    text: str


def read(page):
    return page.read_text(encoding="utf-8")


def blocks(page):
    return [Block(m[2], m[3], textwrap.dedent(m[4])) for m in FENCE.finditer(read(page))]


def prose(page):
    return FENCE.sub("", read(page))


@cache
def commands(group=main, words=()):
    """Every command and group, by the words that follow `workbench`."""
    found = {words: group}
    for name in group.list_commands(None) if isinstance(group, click.Group) else ():
        found |= commands(group.get_command(None, name), (*words, name))
    return found


def command_of(words):
    """The longest start of `words` that names a command."""
    return max((known for known in commands() if known == tuple(words[: len(known)])), key=len)


def options(command):
    flags = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
    return flags | {"--help"}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    make_files(folder := tmp_path_factory.mktemp("manual"))
    return folder


@pytest.fixture
def reader(files, tmp_path, monkeypatch):
    """A folder of the files, no window, and Ctrl+C while a folder is watched."""
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "reader"))
    monkeypatch.setattr("workbench.gui.shell.app.run", lambda *_: 0)
    watch = workbench.watch

    @wraps(watch)
    def briefly(*arguments, **settings):
        for batch in watch(*arguments, **settings | {"settle_s": 0.1}):
            yield batch
            if batch.verdicts:
                return

    monkeypatch.setattr("workbench.api.check.watch", briefly)
    monkeypatch.setattr(workbench, "watch", briefly)
    return monkeypatch


def run_shell(text):
    for line in text.replace("\\\n", " ").splitlines():
        if (words := shlex.split(line, comments=True)) and not SET_UP.match(line):
            assert words[0] == "workbench", line
            run_command(words[1:])


def run_command(words):
    outputs = [Path(words[at + 1]) for at, word in enumerate(words) if word in OUTPUT_OPTIONS]
    for path in outputs:
        path.unlink(missing_ok=True)
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    status = 1 if words[:1] == ["check"] else 0  # the shift has a bad part
    assert result.exit_code == status, f"{shlex.join(words)}\n{result.output}"
    assert all(path.stat().st_size for path in outputs)
    if "--json" in words:
        printed = json.loads(result.stdout)
        keys = documented_keys(" ".join(command_of(words)))
        assert keys and keys <= set(printed[0] if isinstance(printed, list) else printed)


def documented_keys(name):
    section = read(ROOT / "docs/commands.md").partition("## JSON")[2]
    return set(re.findall(r"`(\w+)`", re.search(rf"^\| `{name}` \|.*?\|(.*?)\|", section, re.M)[1]))


def plug_in(path, page, monkeypatch):
    """Import a module as if it were in the package, and make the table entries that name it."""
    package = importlib.import_module(".".join(path.parent.parts))
    monkeypatch.setattr(package, "__path__", [*package.__path__, str(path.parent.resolve())])
    for row in re.findall(rf'`(\("{path.stem}", .+?\)),`', prose(page)):
        monkeypatch.setitem(api.ANALYSES, path.stem, api.Entry(*ast.literal_eval(row)))
        monkeypatch.setitem(api.MODULES, path.stem, f"api.{path.stem}")
    module = importlib.import_module(f"{package.__name__}.{path.stem}").__name__
    table = FEATURES if path.parent.name == "features" else METHODS
    for name, source in re.findall(rf'`"(.+?)": "({module}:\w+)"`', prose(page)):
        monkeypatch.setitem(table, name, source)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.stem)
def test_the_examples_run(page, reader):
    names = {}
    for index, block in enumerate(blocks(page)):
        if block.name:
            (path := Path(block.name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block.text, encoding="utf-8")
            if block.language == "python":
                plug_in(path, page, reader)
            else:
                assert any(block.name in later.text for later in blocks(page)[index + 1 :])
        elif block.language == "python":
            exec(compile(block.text, page.name, "exec"), names)
        elif block.language == "sh":
            run_shell(block.text)
        else:
            assert block.language in NOT_RUN, f"Name its language, or its file:\n{block.text}"


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings}


def links(page):
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / name).resolve() if name else page, anchor) for name, anchor in found]


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{target.name}#{anchor}"


def test_the_readme_lists_every_page_and_every_picture_is_shown():
    assert set(PAGES[1:]) <= {target for target, _ in links(PAGES[0])}
    assert set(ROOT.glob("docs/images/*")) <= {t for page in PAGES for t, _ in links(page)}


@each_page
def test_commands_and_options_in_the_text_exist(page):
    every_option = set().union(*map(options, commands().values()))
    for span in re.findall(r"`([^`]+)`", prose(page)):
        words = span.split()
        flags = {word for word in words if re.fullmatch(r"--[a-z-]+", word)}
        if words[0] in ("workbench", "plot", "study"):
            words = words[words[0] == "workbench" :]
            command = commands()[name := command_of(words)]
            if isinstance(command, click.Group):
                assert not re.fullmatch(r"[a-z][a-z-]*", "".join(words[len(name) :][:1])), span
            else:
                assert flags <= options(command), span
        elif words[0] in flags:
            assert flags <= every_option, span


def test_every_command_is_listed():
    text = read(ROOT / "docs/commands.md")
    unlisted = [name for name in commands() if not re.search(rf"`{' '.join(name)}[ `]", text)]
    assert [name for name in unlisted if name] == []
