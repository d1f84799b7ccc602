"""Write `workbench/__init__.pyi`, which gives editors and mypy the public names.

The names load on first use, and an analysis takes more than its job does, so neither shows in the
source. Run this after changing one: `python packaging/stub.py`.
"""

import inspect
import re
import subprocess
import sys
from pathlib import Path
from typing import Any, get_type_hints

from workbench import api
from workbench.api.analysis import Analysis
from workbench.api.inputs import Picking, Reading, public_name, reader_of, shared_names
from workbench.api.parameters import REQUIRED, Parameter
from workbench.core.clip import Clip

STUB = Path(__file__).resolve().parents[1] / "workbench" / "__init__.pyi"
_HEAD = """# Written by packaging/stub.py.
import collections.abc
import numpy
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, Unpack
from workbench.api.inputs import Reading
from workbench.engine.clips.dataset import Data, SetupLike, Source, Where
"""
_SHARED = {"where": "Where", "test_where": "Where", "setup": "SetupLike"}


def stub_text() -> str:
    """The stub, as ruff formats it."""
    imports, functions = [], []
    for name, module in api.MODULES.items():
        if isinstance(value := api.load(name), Analysis):
            functions.append(_function(name, value))
        else:
            imports.append(f"from workbench.{module} import {name} as {name}\n")
    body = "".join(functions)
    dotted = sorted(set(re.findall(r"\b(workbench\.[\w.]+)\.(\w+)", body)))
    # Under another name, or they would be public too.
    imports += [f"from {module} import {name} as _{name}\n" for module, name in dotted]
    text = _HEAD + "".join(imports) + re.sub(r"\bworkbench\.[\w.]+\.(\w+)", r"_\1", body)
    for action in (["check", "--select=I,F401", "--fix", "--quiet"], ["format"]):
        command = [sys.executable, "-m", "ruff", *action, f"--stdin-filename={STUB}"]
        text = subprocess.check_output(command, input=text, encoding="utf-8")
    return text


def _function(name: str, analysis: Analysis) -> str:
    shared = get_type_hints(Picking) | get_type_hints(Reading)
    parts = [_declared(each) for each in analysis.parameters if not each.is_keyword]
    parts += ["*", *(_declared(each) for each in analysis.parameters if each.is_keyword)]
    names, reading = shared_names(analysis.parameters), Reading.__annotations__.keys()
    reads = reading <= set(names)
    for each in (name for name in names if not (reads and name in reading)):
        parts.append(f"{each}: {_SHARED.get(each) or _spelled(shared[each])} = ...")
    parts += ["progress: Progress = ...", *["**reading: Unpack[Reading]"] * reads]
    result = _spelled(get_type_hints(analysis.job)["return"])
    return f'def {name}({", ".join(parts)}) -> {result}:\n    """{analysis.__doc__}"""\n'


def _declared(parameter: Parameter) -> str:
    kind = f"Literal{list(parameter.choices)}" if parameter.choices else _spelled(parameter.kind)
    kind += " | str | Path" if reader_of(parameter) else " | str" * (parameter.kind is Path)
    if parameter.kind is Clip:
        kind = "Source" if parameter.count == 1 else "Data"
    elif parameter.count != 1:
        kind = f"Iterable[{kind}]" + f" | {kind}" * (parameter.count is None)
    kind += " | None" * parameter.is_optional
    return f"{public_name(parameter)}: {kind}" + " = ..." * (parameter.default is not REQUIRED)


def _spelled(hint: Any) -> str:
    return inspect.formatannotation(hint).replace("pathlib.", "").replace("typing.", "")


if __name__ == "__main__":
    STUB.write_text(stub_text(), encoding="utf-8")
