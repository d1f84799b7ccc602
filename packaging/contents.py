"""What the folder build leaves out, by a file's path inside it."""

import re
from fnmatch import fnmatch
from pathlib import PurePath

# GPL code, and what only PyInstaller's own environment has.
EXCLUDED_MODULES = [
    "readline",
    "_gdbm",
    "_dbm",
    "av",
    "sklearn",  # only for classifiers that a user gives in Python, and unused parts of librosa
    "tkinter",
    "setuptools",
    "pkg_resources",
    "pip",
    "PySide6.QtNetwork",
    "PySide6.QtTest",
    "PySide6.QtUiTools",
]
EXCLUDED_FILES = [
    "*/DarkGarden*",  # a GPL font in reportlab
    "*-asio.dll",  # PortAudio with Steinberg's SDK, which is GPL or proprietary
    "matplotlib/mpl-data/sample_data/*",
    # Parts of Windows itself. Under Wine, the first three are stand-ins.
    *("bcryptprimitives.dll", "icuuc.dll", "mscms.dll", "ucrtbase.dll", "api-ms-win-*.dll"),
]

# Lists of what to keep, since PySide6 also holds Qt modules that are GPL only.
QT_MODULES = {
    "Concurrent",  # on Linux, FFmpeg needs this, Multimedia, Network and its stubs
    "Core",
    "DBus",
    "FFmpegStub",
    "Gui",
    "Multimedia",
    "Network",
    "OpenGL",
    "OpenGLWidgets",
    "Svg",
    "WaylandClient",
    "Widgets",
    "WlShellIntegration",
    "XcbQpa",
}
QT_PLUGINS = [
    "iconengines/*",
    *(f"imageformats/*q{name}.*" for name in ("ico", "jpeg", "svg")),
    *(f"platforms/*q{name}.*" for name in ("cocoa", "offscreen", "wayland", "windows", "xcb")),
    "platforminputcontexts/*compose*",
    "platforminputcontexts/*ibus*",
    "platformthemes/*xdgdesktopportal*",
    "styles/*",
    "wayland-decoration-client/*",
    "wayland-shell-integration/*xdg-shell*",
]

# Linux libraries that a desktop may lack, or have at another version. The rest must be the
# desktop's own: its graphics drivers, fonts and sound server break with a copy from elsewhere.
SYSTEM_LIBRARIES = [
    *(f"lib{name}.so*" for name in ("bz2", "crypto", "ffi", "lzma", "mpdec", "sqlite3", "ssl")),
    *(f"libxcb-{name}.so*" for name in ("cursor", "icccm", "image", "keysyms", "render-util")),
    *(f"libxcb-{name}.so*" for name in ("render", "shape", "util", "xkb")),
    "libxkbcommon*",
    "libva.so*",
    "libva-drm.so*",
]


def is_wanted(name: str) -> bool:
    """Whether a file that PyInstaller found goes into the build."""
    path = PurePath(name).as_posix()
    if plugin := re.match(r"PySide6/(?:Qt/)?plugins/(.+)", path):
        return any(fnmatch(plugin[1], pattern) for pattern in QT_PLUGINS)
    if module := re.search(r"(?:^|/)(?:lib)?Qt6?([A-Z0-9]\w+)(?:[.-]|$)", path):
        return module[1] in QT_MODULES
    return not any(fnmatch(path, pattern) for pattern in EXCLUDED_FILES)
