# PyInstaller's recipe for Linux, Windows and macOS. bundle.py runs it where the wheel is installed.
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from workbench.audio.formats.ffmpeg import library_paths
from workbench.core.folders import resource
from workbench.core.version import VERSION

sys.path.append(SPECPATH)
import contents
import notices

NAME = "Noise Workbench"
drawing, icon = resource("icons/workbench.svg"), str(Path(workpath, "icon.png"))
reader = QImageReader(str(drawing))
reader.setScaledSize(QSize(512, 512))
assert reader.read().save(icon)


def source(module):
    return Path(find_spec(module).origin)


# Pages, commands, features, methods, formats, demos and jobs are imported by name.
modules = collect_submodules("workbench", on_error="raise")
librosa = ["librosa.filters", *collect_submodules("librosa.core"), *collect_submodules("librosa.util")]
packages = source("PySide6").parents[1]
found = Analysis(
    [str(source("workbench.__main__"))],
    binaries=[(str(each), str(each.parent.relative_to(packages))) for each in library_paths()],
    hiddenimports=[*modules, *librosa],
    datas=[
        *collect_data_files("workbench"),
        *collect_data_files("librosa"),  # its stubs say what it loads lazily
        *collect_data_files("qtawesome", True, includes=["__init__.py", "*/materialdesignicons6*"]),
    ],
    excludes=contents.EXCLUDED_MODULES,
    hooksconfig={"matplotlib": {"backends": ["Agg", "pdf", "svg"]}},
    module_collection_mode={
        # Archived code has no real path, so numba would compile it again in each current folder.
        **{name: "py" for name in modules if b"@compiled" in source(name).read_bytes()},
        "librosa": "py",
        # The LGPL asks that these can be replaced.
        "nptdms": "py",
        "soxr": "py",
        "PySide6": "py",
        "shiboken6": "py",
    },
)
if sys.platform == "linux":
    found.exclude_system_libraries(contents.SYSTEM_LIBRARIES)
files = [each for each in found.binaries + found.datas if contents.is_wanted(each[0])]
# That hook is for one-file builds: it makes matplotlib list the fonts again at every start.
scripts = [each for each in found.scripts if each[0] != "pyi_rth_mplconfig"]
code = PYZ(found.pure)


def program(name, console):
    picture = None if sys.platform == "linux" else icon
    return EXE(code, scripts, exclude_binaries=True, name=name, console=console, icon=picture)


programs = [program("workbench", console=True)]
if sys.platform != "linux":  # where a program either has a terminal or never has one
    programs.insert(0, program(NAME, console=False))
collected = COLLECT(*programs, files, name="noise-workbench")

folder = Path(collected.name)
notices.write_notices([each[1] for each in files + found.pure + scripts], folder)
shutil.copy(Path(SPECPATH).parent / "LICENSE", folder / "LICENSE.txt")
if sys.platform == "linux":
    shutil.copy(drawing, folder / "noise-workbench.svg")
    for name in ("noise-workbench.desktop", "add-to-menu.sh"):
        shutil.copy(Path(SPECPATH, name), folder)
if sys.platform == "darwin":
    BUNDLE(
        collected,
        name=f"{NAME}.app",
        icon=icon,
        version=VERSION,
        info_plist={
            "LSBackgroundOnly": False,
            "NSHighResolutionCapable": True,
            "NSMicrophoneUsageDescription": "The microphone is used only while you record.",
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": f"{NAME} project",
                    "CFBundleTypeExtensions": ["nwp"],
                    "CFBundleTypeRole": "Editor",
                }
            ],
        },
    )
