"""What a manual showed keeps working, public names are documented, and packages keep their private parts."""

import ast
import importlib
import inspect
import json
import pkgutil
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from typer.main import get_command

import ibplane
from ibplane.cli._app import app

ROOT = Path(ibplane.__file__).parent
# A parameter is spelled name, with * if it goes by keyword alone and ? if it has a default.
RELEASED = json.loads(Path(__file__).with_name("released-surface.json").read_text())
PUBLIC = {
    found: name
    for package in ibplane._PACKAGES
    for name in importlib.import_module(f"ibplane.{package}").__all__
    if callable(found := pkgutil.resolve_name(f"ibplane.{package}:{name}"))
}


@pytest.mark.parametrize(("name", "released"), RELEASED["names"].items(), ids=list(RELEASED["names"]))
def test_a_released_name_takes_its_released_arguments(name, released):
    module, _, path = name.partition(":")
    assert path.split(".")[0] in importlib.import_module(module).__all__
    found = pkgutil.resolve_name(name)
    if released is None:
        return
    now = {key: one for key, one in inspect.signature(found).parameters.items() if key != "self"}
    before = {spelling.strip("*?"): spelling for spelling in released.split() if "**" not in spelling}
    positional = [key for key, spelling in before.items() if "*" not in spelling]
    # The manuals gave the samples and their labels by position, so only their places are promised.
    data = {"texts", "labels", "result"}.intersection(positional)
    before = {list(now)[positional.index(key)] if key in data else key: own for key, own in before.items()}
    assert list(now)[: len(positional)] == list(before)[: len(positional)]
    assert now.keys() >= before.keys() or any(one.kind is one.VAR_KEYWORD for one in now.values())
    for key, one in now.items():
        optional = one.default is not one.empty or one.kind in (one.VAR_KEYWORD, one.VAR_POSITIONAL)
        assert optional or not before.get(key, "?").endswith("?"), key


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_a_released_command_takes_its_released_flags(command):
    options = get_command(app).commands[command].params
    flags = {flag for option in options for flag in option.opts + option.secondary_opts}
    assert flags >= set(RELEASED["commands"][command].split())


@pytest.mark.parametrize("found", PUBLIC, ids=PUBLIC.get)
def test_a_public_name_has_its_arguments_its_result_and_an_example(found):
    sections = set(re.findall(r"^(\w+)\n-+$", inspect.getdoc(found), re.MULTILINE))
    assert "Examples" in sections
    if inspect.isclass(found):
        assert sections & {"Parameters", "Attributes"}
        return
    signature = inspect.signature(found)
    assert "Parameters" in sections
    assert signature.return_annotation is None or sections & {"Returns", "Yields"}
    returned = signature.return_annotation
    assert not getattr(returned, "__module__", "").startswith("ibplane") or returned in PUBLIC


def imports():
    """Each source file, with each module that it imports and each name that it takes from one."""
    for path in ROOT.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                base = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((path.relative_to(ROOT), (base + one.name).split(".")) for one in node.names)


def test_no_import_names_another_packages_private_module():
    assert [
        (str(path), ".".join(parts))
        for path, parts in imports()
        if parts[0] == "ibplane"
        and len(parts) > 2
        and parts[1] != path.parts[0]
        and any(re.match("_[^_]", part) for part in parts[2:-1])
    ] == []


def test_every_imported_library_is_declared():
    project = tomllib.loads((ROOT.parent / "pyproject.toml").read_text("utf-8"))["project"]
    declared = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"]}
    # Extras and what they bring, and the framework of the user's own network.
    optional = {
        "distributed",
        "dask",
        "faiss",
        "sentence_transformers",
        "transformers",
        "huggingface_hub",
        "torch",
        "qdrant_edge",
    }
    libraries = {parts[0] for _, parts in imports()} - sys.stdlib_module_names - optional - {"ibplane"}
    homes = packages_distributions()
    assert [name for name in libraries if declared.isdisjoint(map(str.lower, homes[name]))] == []
