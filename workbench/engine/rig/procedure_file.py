"""A procedure as a TOML file."""

import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from workbench.core.atomic import atomic_write
from workbench.core.errors import InputError
from workbench.core.settings_file import read_settings
from workbench.core.text import checked_name, read_text
from workbench.engine.rig.procedure import Criterion, Procedure, checked_procedure
from workbench.engine.settings import parse_settings
from workbench.project.setup_file import load_setup, setup_of_tables, setup_text

_EMPTY_RIG_LINE = re.compile(r"^[ \t]*empty_rig[ \t]*=.*\n?", re.MULTILINE | re.IGNORECASE)


def load_procedure(path: str | Path) -> Procedure:
    """Read a TOML file. The files that it names count from its own folder."""
    said, folder = _folded(read_settings(path)), Path(path).absolute().parent
    tables = said.pop("criterion", None)
    if not isinstance(tables, list) or "criteria" in said:
        raise InputError(f"{path}: has no criteria. Give each one a [[criterion]] table.")
    criteria = [
        parse_settings(_folded(table), Criterion, f"{path}: criterion {number}")
        for number, table in enumerate(tables, 1)
    ]
    for key in ("empty_rig", "setup"):
        if not isinstance(name := said.pop(key, ""), str):
            raise InputError(f'{path}: `{key}` names no file. Write {key} = "name".')
        if name.strip():
            said[key] = str(folder / checked_name(name.strip().replace("\\", "/")))
    if rig := {key: said.pop(key) for key in ("channel", "vehicle") if key in said}:
        if "setup" in said:
            raise InputError(f"{path}: has a `setup` and channels of its own. Keep one of them.")
        said["setup"] = setup_of_tables(rig | {"name": ""}, path)
    elif "setup" in said:
        said["setup"] = load_setup(said["setup"])
    for key in ("name", "calibration"):  # which may have been typed as a number or a date
        if not isinstance(said.get(key, ""), str | list | dict):
            said[key] = str(said[key])
    return checked_procedure(msgspec.to_builtins(said | {"criteria": criteria}), str(path))


def save_procedure(procedure: Procedure, path: str | Path) -> None:
    """Write a TOML file that holds the set-up too."""
    said = msgspec.to_builtins(procedure := checked_procedure(procedure))
    said.pop("setup", None)
    if procedure.empty_rig:
        said["empty_rig"] = _from_folder_of(path, procedure.empty_rig)
    tables = [f"[[criterion]]\n{tomli_w.dumps(each)}" for each in said.pop("criteria")]
    tables += [setup_text(procedure.setup)] if procedure.setup else []
    with atomic_write(path) as partial:
        partial.write_text("\n".join([tomli_w.dumps(said), *tables]), encoding="utf-8")


def name_empty_rig(path: Path, take: Path) -> None:
    """Change that one line of a procedure's file, so that its comments stay."""
    line = tomli_w.dumps({"empty_rig": _from_folder_of(path, take)})
    text, count = _EMPTY_RIG_LINE.subn(lambda _: line, read_text(path))
    text = text if count else line + text
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        raise InputError(f"{path}: could not be changed. Write {line.strip()} in it.") from None
    with atomic_write(path) as partial:
        partial.write_text(text, encoding="utf-8")


def _from_folder_of(path: str | Path, take: str | Path) -> str:
    with suppress(ValueError):  # on another drive
        return Path(os.path.relpath(take, Path(path).parent)).as_posix()
    return str(take)


def _folded(table: Any) -> Any:
    """Keys in any letter case, and words too where they are from a list."""
    if not isinstance(table, dict):
        return table
    said = {key.strip().casefold(): value for key, value in table.items()}
    words = {key: said[key] for key in ("metric", "field") if isinstance(said.get(key), str)}
    return said | {key: word.strip().casefold() for key, word in words.items()}
