"""`review`: suspected annotation errors as the queries of an annotation project."""

from pathlib import Path

from kugiri.annotation.project import Project
from kugiri.annotation.records import SURROGATE_PATTERN, Mark, Question, ReviewItem, Spot, format_boundary_labels
from kugiri.annotation.validation import MAX_SENTENCE_LENGTH
from kugiri.corpus.error_detection.cross_validation import train_small_model
from kugiri.corpus.error_detection.detector import SEGMENTATION, SPELLING, Mistake, find_mistakes
from kugiri.corpus.indexed_corpus import IndexedCorpus
from kugiri.corpus.sources import CorpusInput, ReadOptions
from kugiri.errors import KugiriError
from kugiri.text.doc import Doc
from kugiri.util.files import FilePath
from kugiri.util.outputs import FileKind, check_output

# The project's base model, which supplies the corpus's tag set, is trained on about this many tokens.
TRAINING_TOKEN_COUNT = 200_000
DEFAULT_QUERY_COUNT = 200
MAX_QUERY_COUNT = 10_000
# Characters of a span that go into its query's key.
MAX_KEY_TEXT_LENGTH = 100


def build_review_item(mistake: Mistake, sentence_id: int, tag_column: str) -> ReviewItem:
    start, end = mistake.start, mistake.end
    if mistake.kind == SEGMENTATION:
        component = "words"
        boundary_labels = format_boundary_labels(Doc.from_words(mistake.suggested.split(" ")).gaps)
        suggestion = Mark(sentence_id, "gaps", start, end, boundary_labels)
    else:
        component = "tags"
        suggestion = Mark(sentence_id, tag_column, start, end, mistake.suggested)
    key = f"{mistake.text[:MAX_KEY_TEXT_LENGTH]} {sentence_id}:{start}"
    question = Question(component, key, (Spot(sentence_id, start, end, start, end),))
    annotated_count, suggested_count = mistake.times
    # These keys are stored in the project file.
    details = {
        "suggested": mistake.suggested,
        "file": mistake.file,
        "line": mistake.line,
        "own": annotated_count,
        "other": suggested_count,
    }
    return ReviewItem(question, (suggestion,), details)


def is_reviewable(mistake: Mistake, text: str) -> bool:
    """Whether a project can ask about `mistake`, whose document has this `text`."""
    return mistake.kind != SPELLING and len(text) <= MAX_SENTENCE_LENGTH and not SURROGATE_PATTERN.search(text)


def reopen_review(path: FilePath, corpus: IndexedCorpus) -> Project:
    project = Project(path)
    if project.repository.get_snapshot().review_items and not set(corpus.texts).isdisjoint(project.sentences):
        return project
    project.close()
    raise KugiriError(f"{path} is a project, but not a review of {corpus.name}; give a new name")


def review(
    corpus: CorpusInput,
    project: FilePath | None,
    top: int = DEFAULT_QUERY_COUNT,
    *,
    tags: str | None = None,
    input_format: str | None = None,
    encoding: str | None = None,
) -> Project:
    """Create a project that asks about the likeliest errors in segmentation and tags, or reopen that project.

    Args:
        corpus: A file, or any number of files and `Doc`s.
        project: The project file, or None for a project in memory.
        top: The number of suspected errors to ask about, from 1 to 10,000.
        tags: The tag attribute, "pos" or "tag". By default "pos" if the corpus has it.
        input_format: The corpus format. By default it follows from the extension.
        encoding: The text encoding. By default it is detected.

    Returns:
        The open project. Pass it to `kugiri.serve`, and then to `correct`.

    Raises:
        KugiriError: No error is suspected, or `project` exists and is not a review of this corpus.
    """
    if not 1 <= top <= MAX_QUERY_COUNT:
        raise KugiriError(f"top must be from 1 to {MAX_QUERY_COUNT:,}, not {top}")
    indexed = IndexedCorpus.read(corpus, ReadOptions(None, tags, input_format, encoding))
    if project is not None and Path(project).exists():
        return reopen_review(project, indexed)
    check_output(project, FileKind.PROJECT)
    texts = indexed.texts
    mistakes = [mistake for mistake in find_mistakes(indexed, top) if is_reviewable(mistake, texts[mistake.document])]
    mistakes = mistakes[:top]
    if not mistakes:
        raise KugiriError(f"{indexed.name} has no suspected error in segmentation or tags, so there is nothing to ask")

    reviewed_indices = sorted({mistake.document for mistake in mistakes})
    sampled_indices = range(0, len(texts), len(indexed) // TRAINING_TOKEN_COUNT + 1)
    training_docs = [indexed.build_doc(index) for index in sorted({*reviewed_indices, *sampled_indices})]
    created = Project(project, train_small_model(training_docs, language=indexed.language))
    with created.database.write_transaction():
        created.add_corpus([indexed.build_doc(index) for index in reviewed_indices])
        sentence_ids = created.repository.add_sentences(texts[mistake.document] for mistake in mistakes)
        created.repository.set_review_items(
            build_review_item(mistake, sentence_id, indexed.tag_column or "tag")
            for mistake, sentence_id in zip(mistakes, sentence_ids, strict=True)
        )
    return created
