"""The docs stay true. `python -m tests.test_docs` writes the command reference again."""

import re
from pathlib import Path

import click
import pytest

from cost_core import settings
from cost_core.cli import main

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "docs" / "commands.md"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def _sections(command, name, parent=None):
    context = click.Context(command, parent, name, terminal_width=110, max_content_width=110)
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for child in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from _sections(command.get_command(context, child), child, context)


def reference():
    intro = (
        "# Commands\n\nResults go to stdout; progress and problems go to stderr. In JSON, money is a string with six "
        "decimal places,\nor null when unknown. This page is the output of `--help`.\n"
    )
    return "\n".join([intro, *_sections(main, "sparkcost")])


def test_the_command_reference_is_current():
    assert REFERENCE.read_text("utf-8") == reference()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", ["settings", "prices", "collecting", "trends"])
def test_example_settings_are_valid(name):
    examples = re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / f"{name}.md").read_text("utf-8"), re.DOTALL)
    assert examples
    assert any([settings.parse(example) != settings.Settings() for example in examples])  # noqa: C419


if __name__ == "__main__":
    REFERENCE.write_text(reference(), "utf-8")
