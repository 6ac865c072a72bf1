"""Labelling raw text with a teacher. The labels are cached in shards, so that an interrupted run resumes."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from kugiri.analyzer import Analyzer, split_into_batches
from kugiri.formats.registry import read_corpus, write_corpus
from kugiri.pipeline.ner.grammar import EntityGrammar
from kugiri.pipeline.ner.model import EntityRecognizer
from kugiri.text.doc import Doc

LABELLED_COLUMNS = ("pos", "tag", "entity", "head", "dep")
# The characters in one shard: about half a minute of a transformer teacher on one core.
SHARD_LENGTH = 20_000


def compute_teacher_digest(teacher: Analyzer) -> bytes:
    """Return a hash of the model and of each setting that changes its output."""
    segmenter = teacher.get_segmenter_component()
    patterns = [(pattern.pattern, pattern.flags) for pattern in segmenter.patterns]
    settings = teacher.built_in_patterns, teacher.segmenter_model.standard, list(teacher.user_words.values()), patterns
    digest = hashlib.sha256(ascii(settings).encode())
    for key in sorted(teacher.file.keys):
        digest.update(teacher.file.get_buffer(key))
    return digest.digest()


def find_grammar(nlp: Analyzer) -> EntityGrammar | None:
    """Return the grammar of dates and amounts that the entity recognizer of `nlp` has, if any."""
    recognizer = nlp.components.get_component("entities") if "entities" in nlp.layers else None
    return recognizer.grammar if isinstance(recognizer, EntityRecognizer) else None


def get_grammar_types(teacher: Analyzer) -> set[str]:
    """Return the entity types that only the teacher's grammar predicts."""
    grammar = find_grammar(teacher)
    if grammar is None:
        return set()
    return set(grammar.labels).difference(teacher.components.require_component(EntityRecognizer).entity_types)


def label_shard(teacher: Analyzer, texts: list[str]) -> Iterator[Doc]:
    """Yield the teacher's predictions as annotations. The student keeps the grammar, so it need not learn its types."""
    grammar_types = get_grammar_types(teacher)
    for doc in teacher.analyze_many(texts, columns=LABELLED_COLUMNS):
        columns = {name: values for name in LABELLED_COLUMNS if (values := doc.column(name))}
        if grammar_types and "entity" in columns:
            columns["entity"] = ["O" if tag[2:] in grammar_types else tag for tag in columns["entity"]]
        yield Doc(doc.text, doc.gaps, columns)


def label_texts(
    teacher: Analyzer, sources: Iterable[Iterable[str]], work_directory: Path, progress: Callable[[str], None]
) -> list[Doc]:
    """Return a model-labelled document for each distinct text of `sources` that is not blank.

    A shard is named by the hash of the teacher and its texts, so a changed input never gets stale labels. No shard
    spans two sources, so adding a source keeps the others' shards.
    """
    teacher_digest = compute_teacher_digest(teacher)
    docs_by_text: dict[str, Doc] = {}
    token_count = 0
    for source in sources:
        for texts in split_into_batches(filter(None, map(str.strip, source)), len, SHARD_LENGTH):
            if not texts:
                continue
            digest = hashlib.sha256(teacher_digest + ascii(texts).encode()).hexdigest()[:32]
            path = work_directory / f"labels-{digest}.jsonl.gz"
            is_cached = path.exists()
            if not is_cached:
                write_corpus(label_shard(teacher, list(dict.fromkeys(texts))), path)
            for doc in read_corpus(path, "jsonl", encoding="utf-8"):
                if docs_by_text.setdefault(doc.text, doc) is doc:
                    token_count += len(doc)
            progress(f"labels: {len(docs_by_text):,} lines, {token_count:,} words{' (cached)' if is_cached else ''}")
    return list(docs_by_text.values())
