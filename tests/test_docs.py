"""The manual's examples run, its links lead somewhere, and it covers every command and method."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

from examples.make_sample import make_album
from facefold import Library
from facefold.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TEXT = {page: page.read_text("utf-8") for page in PAGES}
MANUAL = "\n".join(TEXT.values())


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", TEXT[page], re.DOTALL | re.MULTILINE)


def commands(group=None, words="facefold"):
    for name, command in (group or get_command(app)).commands.items():
        yield f"{words} {name}", command
        if hasattr(command, "commands"):
            yield from commands(command, f"{words} {name}")


def test_every_command_is_documented():
    assert [words for words, _ in commands() if not re.search(rf"{words}\b", MANUAL)] == []


def test_every_option_is_documented():
    options = {
        max(parameter.opts, key=len) for _, command in commands() for parameter in command.params
    }
    assert sorted(o for o in options if o.startswith("--") and o not in MANUAL) == []


def test_every_library_method_is_documented():
    methods = {name for name in dir(Library) if not name.startswith("_")} - {"close"}
    assert sorted(name for name in methods if f"`{name}" not in TEXT[ROOT / "docs/api.md"]) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", TEXT[page], flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        linked = (page.parent / target).resolve() if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_typed_commands_exist_with_those_options():
    known = dict(commands())
    lines = re.findall(r"^(?:\$ | {4})?(?:uv run )?(facefold [a-z].*)", MANUAL, re.MULTILINE)
    typed = [line for line in lines if f"{line}\n" in "".join(re.split("```", MANUAL)[1::2])]
    assert typed
    for line in typed:
        words = shlex.split(line.rstrip("\\"), comments=True)
        command = known.get(" ".join(words[:3])) or known[" ".join(words[:2])]
        options = {"--help"}.union(*(p.opts + p.secondary_opts for p in command.params))
        assert {word.split("=")[0] for word in words if word.startswith("--")} <= options, line


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    make_album(folder := tmp_path_factory.mktemp("sample"))
    return folder


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, sample, tmp_path, monkeypatch):
    shutil.copytree(sample, tmp_path / "sample" / "photos")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FACEFOLD_LIBRARY", str(tmp_path / "library"))
    namespace = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)
