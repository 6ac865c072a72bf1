"""The examples, links and glossary of the READMEs and the manual agree with the product."""

import doctest
import importlib
import inspect
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from safetensors import safe_open

import kugiri
from kugiri.cli.main import app
from kugiri.pipeline.predicate_arguments.rules_ja import CASE_BY_PARTICLE
from kugiri.pipeline.predicate_arguments.rules_ud import ROLE_BY_RELATION

ROOT = Path(__file__).resolve().parent.parent
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
HEAVY_IMPORT = re.compile(r"^>>> (?:import|from) .*?\b(polars|ray|spacy|torch|transformers)\b", re.MULTILINE)
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def get_page_id(page):
    return page.relative_to(ROOT).as_posix()


def read_code_blocks(page, language):
    blocks = CODE_BLOCK.findall(page.read_text("utf-8"))
    return [code for block_language, code in blocks if block_language == language]


def find_pages_with_code(language):
    return [page for page in PAGES if read_code_blocks(page, language)]


def collect_doctests():
    """Yield one doctest per page, and a separate one for each section that imports a large optional package."""
    for page in PAGES:
        shared_text = ""
        for section in re.split(r"(?m)^(?=## )", page.read_text("utf-8")):
            match = HEAVY_IMPORT.search(section)
            if match is None:
                shared_text += section
                continue
            # Blank lines stand in for omitted text, so that a failure reports the line number in the page.
            padded_section = "\n" * shared_text.count("\n") + section
            yield pytest.param(page, padded_section, match[1], id=f"{get_page_id(page)}-{match[1]}")
            shared_text += "\n" * section.count("\n")
        if ">>>" in shared_text:
            yield pytest.param(page, shared_text, None, id=get_page_id(page))


@pytest.mark.parametrize(("page", "text", "required_module"), list(collect_doctests()))
def test_python_examples_give_documented_output(page, text, required_module, monkeypatch):
    if required_module:
        pytest.importorskip(required_module)
    monkeypatch.chdir(ROOT)
    examples = doctest.DocTestParser().get_doctest(text, {"__name__": "__main__"}, page.name, str(page), 0)
    assert doctest.DocTestRunner(verbose=False).run(examples).failed == 0


@pytest.mark.skipif(os.name != "posix", reason="the examples use a POSIX shell")
@pytest.mark.parametrize("page", find_pages_with_code("console"), ids=get_page_id)
def test_console_examples_give_documented_output(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shell_function = f'kugiri() {{ {shlex.quote(sys.executable)} -m kugiri "$@"; }}'
    transcript = "".join(read_code_blocks(page, "console"))
    for example in re.split(r"(?m)^\$ ", transcript)[1:]:
        command, _, expected_output = example.partition("\n")
        result = subprocess.run(
            ["sh", "-c", f"{shell_function}; {command}"], cwd=tmp_path, input="", capture_output=True, encoding="utf-8"
        )
        assert result.returncode == 0, f"{command}\n{result.stderr}"
        if expected_output:
            output = result.stdout.rstrip("\n") + "\n"
            assert doctest.OutputChecker().check_output(expected_output, output, doctest.ELLIPSIS), output


def find_unknown_arguments(arguments):
    """Return the subcommand or the options in `arguments` that the command-line parser does not define."""
    command = typer.main.get_command(app)
    while hasattr(command, "commands"):
        name, *arguments = arguments
        if name not in command.commands:
            return [name]
        command = command.commands[name]
    known_options = {option for parameter in command.params for option in parameter.opts + parameter.secondary_opts}
    return [argument for argument in arguments if re.match("--?[A-Za-z]", argument) and argument not in known_options]


@pytest.mark.parametrize("page", find_pages_with_code("sh"), ids=get_page_id)
def test_shell_examples_use_existing_commands_and_options(page):
    script = "".join(read_code_blocks(page, "sh"))
    for arguments in re.findall(r"(?m)(?:^|[ /])kugiri (.*)", script):
        assert find_unknown_arguments(shlex.split(arguments, comments=True)) == [], arguments


def read_anchors(page):
    prose = CODE_BLOCK.sub("", page.read_text("utf-8"))
    headings = re.findall("(?m)^#+ (.*)", prose)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=get_page_id)
def test_relative_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            assert anchor in read_anchors(target)


@pytest.mark.parametrize("suffix", ["", ".corpus", ".lm", ".proofread", ".recipes"])
def test_python_reference_lists_exported_names(suffix):
    package = importlib.import_module(f"kugiri{suffix}")
    documented_names = re.findall("(?m)^::: (.*)", (ROOT / "docs/reference/python.md").read_text("utf-8"))
    exported_names = [name for name in package.__all__ if not inspect.ismodule(getattr(package, name))]
    assert [name for name in exported_names if f"{package.__name__}.{name}" not in documented_names] == []


def read_glossary_labels(heading):
    """Return the code spans in the glossary between `heading` and the next heading."""
    glossary = (ROOT / "docs/reference/glossary.md").read_text("utf-8")
    section = glossary.split(f"# {heading}\n")[1].split("\n#")[0]
    return {span.strip() for span in re.findall(r"(?<!`)`( `` |[^`]+)`", section)}


def read_component_config(model_name, component):
    with safe_open(Path(kugiri.__file__).parent / "models" / f"{model_name}.kugiri", "numpy") as model_file:
        return json.loads(model_file.get_tensor(f"{component}.config").tobytes())


@pytest.mark.parametrize(
    ("model_name", "component", "key", "heading"),
    [
        ("zh", "entities", "types", "Chinese entities"),
        ("ja", "entities", "types", "Japanese entities"),
        *[(name, "trees", "relations", "Dependency relations") for name in ("zh", "ja", "en")],
        *[(f"recipe-{name}", "entities", "types", "Recipe labels") for name in ("zh", "ja", "en")],
        *[(f"recipe-{name}", "recipes", "labels", "Recipe labels") for name in ("zh", "ja", "en")],
    ],
)
def test_glossary_lists_component_labels(model_name, component, key, heading):
    labels = set(read_component_config(model_name, component)[key])
    assert labels - read_glossary_labels(heading) == set()


@pytest.mark.parametrize(
    ("model_name", "heading"), [("zh", "Chinese tags"), ("ja", "Japanese tags"), ("en", "English tags")]
)
def test_glossary_lists_part_of_speech_tags(model_name, heading):
    labels = read_component_config(model_name, "tags")["labels"]
    assert {label[0] for label in labels} - read_glossary_labels("Universal part-of-speech tags") == set()
    tags = {label[1] for label in labels}
    if model_name == "ja":  # The glossary explains each level of a UniDic tag separately.
        tags = set("-".join(tags).split("-"))
    assert tags - read_glossary_labels(heading) == set()


def test_glossary_lists_predicate_roles():
    japanese_roles = set(CASE_BY_PARTICLE.values())
    for roles in read_component_config("ja", "predicates")["corrections"].values():
        japanese_roles.update(filter(None, roles))
    assert japanese_roles - read_glossary_labels("Japanese roles") == set()
    assert set(ROLE_BY_RELATION.values()) - read_glossary_labels("Chinese and English roles") == set()
