import re
import tomllib
from itertools import chain
from pathlib import Path

import pytest

import workbench

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


def test_every_dependency_has_a_lower_bound():
    assert [each for each in PROJECT["project"]["dependencies"] if ">=" not in each] == []


def test_every_dependency_is_pinned():
    project = PROJECT["project"]
    wanted = chain(project["dependencies"], *project["optional-dependencies"].values())
    pinned = (ROOT / "packaging/constraints.txt").read_text(encoding="utf-8")
    names = {re.match(r"[\w-]+", each)[0].lower() for each in wanted}
    assert names <= set(re.findall(r"^([\w-]+)==", pinned, re.MULTILINE))


@pytest.mark.parametrize("name", workbench.__all__)
def test_every_public_name_loads_and_is_in_the_manual(name):
    assert getattr(workbench, name) is not None
    assert re.search(rf"`{name}\b", (ROOT / "docs/api.md").read_text(encoding="utf-8"))
