"""Licence notices for the files that are really in the folder build."""

import json
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from contents import is_wanted

INTRODUCTION = """\
Noise Workbench is under the MIT licence. This folder also holds the parts below, unmodified.
The texts of their licences are in licences/, in a folder for each part.

Qt, PySide6, shiboken6, FFmpeg, libsndfile, soxr and npTDMS are under the GNU LGPL
(licences/LGPL-3.0.txt, or their own folders). They are separate files in _internal/, which you may
replace with your own builds. Their source is at https://download.qt.io/official_releases/,
https://ffmpeg.org, https://github.com/libsndfile/libsndfile and the addresses below. Qt lists the
code of others that it contains at https://doc.qt.io/qt-6/licenses-used-in-qt.html.

The icons are Pictogrammers' Material Design Icons, under the Apache License 2.0.
"""
# Its wheel for Windows names no licence. This is what its wheel for Linux names.
UNSTATED = {"llvmlite": "BSD-2-Clause AND Apache-2.0 WITH LLVM-exception"}
LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)


def licence_of(package: metadata.Distribution) -> str:
    """The licence's name, from whichever of the three fields has it."""
    fields = package.metadata
    classifiers = [c for c in fields.get_all("Classifier", []) if c.startswith("License ::")]
    return (
        "".join(fields.get_all("License-Expression", []))
        or " OR ".join(each.split(" :: ")[-1] for each in classifiers)
        or "".join(fields.get_all("License", [])).partition("\n")[0]
        or UNSTATED.get(package.name, "")
    )


def is_gpl(licence: str) -> bool:
    """Whether every choice that the licence gives is the GPL or AGPL."""
    gpl = re.compile(r"\bA?GPL|GNU (Affero )?General Public")
    return all(gpl.search(choice) for choice in licence.split(" OR "))


def write_notices(sources: Iterable[str], folder: Path) -> None:
    """Write NOTICES.txt and licences/ for these bundled files. Stop if a package is GPL."""
    left = {Path(source).resolve() for source in sources}
    texts = shutil.copytree(Path(__file__).with_name("licences"), folder / "licences")
    lines = [_python(texts)]
    for package in sorted(metadata.distributions(), key=lambda each: each.name.lower()):
        if owned := left & {Path(file.locate()).resolve() for file in package.files or []}:
            lines.append(_package(package, texts))
            left -= owned
    for record in sorted(Path(sys.base_prefix).glob("conda-meta/*.json")):
        fields = json.loads(record.read_bytes())
        if fields["name"] != "python" and left & {
            Path(sys.base_prefix, name).resolve() for name in fields["files"]
        }:
            lines.append(_conda_package(fields, texts))
    libraries = [path for path in left if path.is_relative_to("/usr/lib") and ".so." in path.name]
    lines += sorted({_system_library(path, texts) for path in libraries})
    (folder / "NOTICES.txt").write_text("\n".join([INTRODUCTION, *lines, ""]), encoding="utf-8")


def _copy(text: Path, to: Path) -> None:
    to.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(text, to)


def _python(texts: Path) -> str:
    places = [Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix)]
    text = next(found for place in places for found in place.glob("LICENSE*.txt"))
    _copy(text, texts / "Python" / text.name)
    return f"Python {platform.python_version()}: PSF-2.0, https://www.python.org"


def _package(package: metadata.Distribution, texts: Path) -> str:
    licence = licence_of(package)
    if package.name == "pyinstaller":
        licence = "its loader, which may be used in any program (the Bootloader Exception)"
    elif is_gpl(licence):
        sys.exit(f"{package.name} is under the {licence}. Exclude it in packaging/contents.py.")
    for file in package.files or []:
        is_text = LICENCE_FILE.search(str(file)) and file.suffix not in (".py", ".pyc")
        if is_text and is_wanted(str(file)):
            inside = [part for part in file.parts[1:] or file.parts if part != "licenses"]
            _copy(Path(file.locate()), texts.joinpath(package.name, *inside))
    fields = package.metadata
    links = [*fields.get_all("Home-page", []), *fields.get_all("Project-URL", [])]
    links.sort(key=lambda link: not re.match("source|repo|home|http", link, re.IGNORECASE))
    address = [link.rpartition(" ")[2] for link in links[:1]]
    return f"{package.name} {package.version}: {', '.join([licence, *address])}"


def _conda_package(fields: dict[str, str], texts: Path) -> str:
    """A library that came with a Python from conda."""
    for text in Path(fields["extracted_package_dir"]).glob("info/licenses/*"):
        _copy(text, texts / fields["name"] / text.name)
    return f"{fields['name']} {fields['version']}: {fields['license']}"


def _system_library(path: Path, texts: Path) -> str:
    if not shutil.which("dpkg-query"):
        print(f"Add the licence of {path} to {texts} before you pass the build on.")
        return f"{path.name}: from the system that made this build"
    found = subprocess.check_output(["dpkg-query", "--search", f"*/{path.name}"], text=True)
    package = found.partition(":")[0]
    _copy(Path("/usr/share/doc", package, "copyright"), texts / package / "copyright")
    return f"{package}: see licences/{package}/copyright"
