"""The manual against the product. The Python of python.md, predicting.md and evaluation.md runs beside their code."""

import re
import shlex
from pathlib import Path

import pytest
import typer
from models.conftest import rote_plugin  # noqa: F401
from models.model_inputs import labelled, write_squares
from typer.testing import CliRunner

from iadet.cli import app

ROOT = Path(__file__).parents[2]
PAGES = {path: path.read_text("utf-8") for path in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]}
MANUAL = "".join(text for path, text in PAGES.items() if path.name != "CHANGELOG.md")
COMMANDS = typer.main.get_command(app).commands
ONLY_PARSED = {"annotate", "export-model", "FILE"}
"""A server, a real network, and a placeholder."""


def command_lines(text):
    lines = re.findall(r"^(?: {4})?iadet (.*)$", text.replace("$DETR", ""), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """What the examples name: a project with a model and some images left, labels for those, and new images."""
    monkeypatch.chdir(tmp_path)
    with labelled(tmp_path / "earlier", count=13) as earlier:
        for name in ("labels", "old-labels"):
            earlier.export("voc", name, copy_images=False)
    write_squares(tmp_path / "photos", 15)
    with labelled(tmp_path / "photos", count=12) as project:
        project.train(learner="rote")
    for name in ("new", "new-photos"):
        write_squares(tmp_path / name, 2)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_and_its_options_are_documented(name):
    assert f"iadet {name}" in MANUAL
    written = set(re.findall(r"--[a-z-]+", MANUAL))
    options = [each.opts + each.secondary_opts for each in COMMANDS[name].params if each.param_type_name == "option"]
    assert [words for words in options if written.isdisjoint(words)] == []


def test_every_command_line_parses():
    lines = command_lines(MANUAL)
    assert len(lines) > 25
    for name, *words in lines:
        COMMANDS[name].make_context(name, words)


@pytest.mark.parametrize("page", ["README", "docs/formats", "docs/finishing", "docs/predicting", "docs/backups"])
def test_a_pages_commands_run_in_order(folders, page):
    lines = [words for words in command_lines(PAGES[ROOT / f"{page}.md"]) if ONLY_PARSED.isdisjoint(words)]
    assert lines
    for words in lines:
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == 0, (words, result.output)


@pytest.mark.parametrize("page", ["formats", "images"])
def test_a_pages_python_runs(folders, page, capsys):
    for example in re.findall(r"```python\n(.*?)```", PAGES[ROOT / "docs" / f"{page}.md"], re.DOTALL):
        exec(example, {})
    assert capsys.readouterr().out


def test_every_link_leads_somewhere():
    def anchors(text):
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"#+ (.*)", text)}

    broken = []
    for path, text in PAGES.items():
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (path.parent / name).resolve() if name else path
            if not target.exists() or (anchor and anchor not in anchors(PAGES[target])):
                broken.append((path.name, name, anchor))
    assert broken == []
    assert [path.name for path in PAGES if f"{path.name})" not in PAGES[ROOT / "README.md"]] == ["README.md"]
