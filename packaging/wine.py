"""A Windows Python under Wine, in build/wine. Run this to run the tests with it."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import platforms
from bootstrap import PINS, ROOT, done_mark, run

WORK = ROOT / "build" / "wine"
PREFIX, BASE, WHEELS = WORK / "prefix", WORK / "python", WORK / "wheels"
PYTHON = WORK / "environment" / "Scripts" / "python.exe"
FONT_LIST = WORK / "fonts.conf"
FONTS_KEY = r"HKLM\Software\Microsoft\Windows NT\CurrentVersion\Fonts"
VERSION = "3.11"  # 3.12 calls a function that Wine 8 lacks

# What Windows has and Wine lacks: random numbers for Rust, and old text encodings and the screen's
# colour profile for Qt, which takes a result of 0 to mean that there are none.
STAND_INS = {
    "bcryptprimitives": "ProcessPrng=advapi32.SystemFunction036",
    "icuuc": """
        UCNV_FROM_U_CALLBACK_SUBSTITUTE UCNV_TO_U_CALLBACK_SUBSTITUTE ucnv_cbFromUWriteUChars
        ucnv_cbToUWriteUChars ucnv_close ucnv_countAvailable ucnv_fromUCountPending
        ucnv_fromUnicode ucnv_getAvailableName ucnv_getFromUCallBack ucnv_getMaxCharSize
        ucnv_getName ucnv_getStandardName ucnv_getToUCallBack ucnv_open ucnv_reset
        ucnv_setFromUCallBack ucnv_setToUCallBack ucnv_toUCountPending ucnv_toUnicode""",
    "mscms": "CloseColorProfile GetColorProfileFromHandle OpenColorProfileW WcsCreateIccProfile",
}


def windows_path(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def variables() -> dict[str, str]:
    """The environment of a Windows process, without this system's settings for Python and pip."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "PIP_", "TMP"))}
    return kept | {
        "LC_ALL": "C.UTF-8",  # else Wine cannot store most letters in a file's name
        "WINEPREFIX": str(PREFIX),
        "WINEDEBUG": "-all",
        # Wine's C runtime lacks functions that NumPy calls. The rest would open dialogs or menus.
        "WINEDLLOVERRIDES": "ucrtbase,mscms=n,b;winedbg.exe,winemenubuilder.exe,mscoree,mshtml=d",
        "WINEPATH": windows_path(BASE / "Library" / "bin"),
        "NUMBA_CACHE_DIR": windows_path(WORK / "numba"),  # or each run would compile librosa
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": windows_path(WHEELS),
        "FONTCONFIG_FILE": str(FONT_LIST),
    }


def pass_on(pipe: int) -> None:
    while output := os.read(pipe, 1 << 16):
        os.write(sys.stdout.fileno(), output)


def wine(*command: str | Path) -> None:
    """Run a Windows program in the checkout, and stop with its status if it fails."""
    words = [windows_path(part) if isinstance(part, Path) else part for part in command]
    # Python does not start under Wine unless each of its standard streams is a pipe.
    pipe, merged = subprocess.PIPE, subprocess.STDOUT
    with subprocess.Popen(
        ["wine", *words], 0, stdin=pipe, stdout=pipe, stderr=merged, cwd=ROOT, env=variables()
    ) as program:
        assert program.stdin and program.stdout
        program.stdin.close()
        # Wine's own servers may keep the pipe open long after the program has ended.
        echo = threading.Thread(target=pass_on, args=[os.dup(program.stdout.fileno())], daemon=True)
        echo.start()
    echo.join(2)
    if program.returncode:
        sys.exit(program.returncode)


def make_python() -> None:
    if not shutil.which("micromamba"):
        sys.exit("The Windows Python comes from conda-forge. Install micromamba, and try again.")
    shutil.rmtree(BASE, ignore_errors=True)
    source = ["--channel=conda-forge", "--override-channels", "--platform=win-64"]
    run("micromamba", "create", "--yes", "--quiet", "--prefix", BASE, *source, f"python={VERSION}")
    shutil.rmtree(BASE / "lib")  # pip, laid out for Linux. Wine could take it for `Lib`


def make_prefix() -> None:
    """Wine's drive C, with what Windows has and Wine lacks. None of it goes into a build."""
    (fonts := WORK / "fonts").mkdir(exist_ok=True)  # the same on every machine
    for font in subprocess.check_output(["fc-list", "--format=%{file}\n"], text=True).splitlines():
        if Path(font).name.startswith(("DejaVuSans.", "DejaVuSans-Bold.", "wqy-microhei")):
            shutil.copy(font, fonts)
    FONT_LIST.write_text('<fontconfig><dir prefix="relative">fonts</dir></fontconfig>', "ascii")
    wine("winecfg", "-v", "win10")
    for path in fonts.iterdir():  # matplotlib knows only those in the registry
        wine("reg", "add", FONTS_KEY, "/f", "/v", path.stem, "/d", windows_path(path))
    system = PREFIX / "drive_c" / "windows" / "system32"
    shutil.copy(BASE / "ucrtbase.dll", system)
    for name, functions in STAND_INS.items():
        make_stand_in(system / f"{name}.dll", functions.split())


def make_stand_in(library: Path, functions: list[str]) -> None:
    """A library of functions that return 0, or that pass the call on to what follows their `=`."""
    source, code, exports = (WORK / f"stand-in.{suffix}" for suffix in ("s", "o", "def"))
    source.write_text(".globl nothing\nnothing: xor %eax, %eax\nret\n", "ascii")
    lines = [name if "=" in name else f"{name}=nothing" for name in functions]
    exports.write_text("\n".join(["EXPORTS", *lines, ""]), "ascii")
    run("x86_64-w64-mingw32-as", source, "-o", code)
    run("x86_64-w64-mingw32-ld", "--shared", "--entry=0", code, exports, "-o", library)


def set_up() -> None:
    """Do whatever has not been done since the requirements last changed."""
    WORK.mkdir(parents=True, exist_ok=True)
    if not PYTHON.with_name("pip.exe").exists():
        print(f"Setting up Wine in {WORK}. This takes a few minutes.", flush=True)
        make_python()
        make_prefix()
        wine(BASE / "python.exe", "-m", "venv", "--clear", PYTHON.parents[1])
    if not (done := done_mark(PYTHON.parents[1], platforms.WINDOWS.extras)).exists():
        if not platforms.download(platforms.WINDOWS, VERSION, WHEELS):
            sys.exit(1)
        pip: list[str | Path] = [
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-compile",
            "--constraint",
            PINS,
        ]
        wine(PYTHON, *pip, "--editable", ".[test]")
        done.touch()


if __name__ == "__main__":
    set_up()
    wine(PYTHON, "-m", "pytest", "-q", "-rsfE", "--timeout=900", *sys.argv[1:])
