"""Fast, accurate and adaptable analysis of Chinese and Japanese text."""

from typing import TYPE_CHECKING

from kugiri.analyzer import Analyzer, load
from kugiri.errors import FormatError, KugiriError, ModelError
from kugiri.text.constants import BOUNDARY, JOINED, OPEN
from kugiri.text.doc import Doc
from kugiri.text.lexicon import Entry, Lexicon
from kugiri.text.tokens import Token
from kugiri.text.views import Argument, Predicate, Span
from kugiri.util.optional_imports import make_lazy_getattr
from kugiri.version import __version__ as __version__

if TYPE_CHECKING:
    from kugiri import corpus, lm, proofread, recipes
    from kugiri.annotation.project import Project
    from kugiri.annotation.records import Mark
    from kugiri.annotation.simulation import simulate
    from kugiri.annotation.word_discovery import discover
    from kugiri.batch.api import analyze_files, cut_files
    from kugiri.formats.registry import read_corpus, write_corpus
    from kugiri.formats.word_lists import read_words
    from kugiri.training.api import Corpus, score, train
    from kugiri.training.distillation import distill
    from kugiri.web.server import serve

__all__ = [
    "BOUNDARY",
    "JOINED",
    "OPEN",
    "Analyzer",
    "Argument",
    "Corpus",
    "Doc",
    "Entry",
    "FormatError",
    "KugiriError",
    "Lexicon",
    "Mark",
    "ModelError",
    "Predicate",
    "Project",
    "Span",
    "Token",
    "analyze_files",
    "corpus",
    "cut_files",
    "discover",
    "distill",
    "lm",
    "load",
    "proofread",
    "read_corpus",
    "read_words",
    "recipes",
    "score",
    "serve",
    "simulate",
    "train",
    "write_corpus",
]

# Imported when first used, so that a program that only segments starts quickly and without NumPy.
_LAZY_SUBMODULES = ("corpus", "lm", "proofread", "recipes")
_LAZY_ATTRIBUTES = {
    "discover": "annotation.word_discovery",
    "Mark": "annotation.records",
    "Project": "annotation.project",
    "simulate": "annotation.simulation",
    "cut_files": "batch.api",
    "analyze_files": "batch.api",
    "serve": "web.server",
    "Corpus": "training.api",
    "score": "training.api",
    "train": "training.api",
    "distill": "training.distillation",
    "read_corpus": "formats.registry",
    "write_corpus": "formats.registry",
    "read_words": "formats.word_lists",
}
__getattr__ = make_lazy_getattr(__name__, _LAZY_ATTRIBUTES, _LAZY_SUBMODULES)


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY_ATTRIBUTES, *_LAZY_SUBMODULES})
