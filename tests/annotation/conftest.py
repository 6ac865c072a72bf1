import pytest
from support.domain_corpus import TEXTS

from kugiri import Project


@pytest.fixture
def project(tmp_path):
    """A project with the domain corpus as raw text. Its file name has a space and a non-ASCII character."""
    with Project(tmp_path / "場 domain", "zh") as project:
        project.add_text(TEXTS)
        yield project
