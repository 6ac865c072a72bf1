"""Conversion between a project's answers and corpus documents.

docs/reference/project-file.md describes what each export format preserves.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import NotRequired, TypedDict

from kugiri.analyzer import Analyzer
from kugiri.annotation.database import encode_json
from kugiri.annotation.records import OUTSIDE_LABEL, Answer, Mark, Question, Spot, extract_marks, infer_component
from kugiri.annotation.repository import AnnotationRepository, get_timestamp
from kugiri.annotation.sentence_annotation import ALL_COMPONENTS, SentenceAnnotation
from kugiri.annotation.snapshot import ProjectSnapshot
from kugiri.errors import KugiriError
from kugiri.formats.annotated_gaps import GAP_BY_LETTER, find_annotated_gaps
from kugiri.text.constants import OPEN
from kugiri.text.doc import Doc
from kugiri.training.corpus_reader import is_character_level

EXPORT_FORMATS = ("jsonl", "kytea-partial", "conllu")
LETTER_BY_GAP = {gap: letter for letter, gap in GAP_BY_LETTER.items()}
# The most distinct tags, and the most distinct relations, in one import.
MAX_LABEL_SET_SIZE = 500


class ExportedQuestion(TypedDict):
    key: str
    spots: list[tuple[int, int, int, int]]


class ExportedAnswer(TypedDict):
    """The part of an answer that concerns one sentence, in JSON Lines. Marks and spots omit the sentence index."""

    id: str
    time: str
    author: str
    source: str
    seconds: float
    layer: str
    marks: list[tuple[str, int, int, object]]
    question: NotRequired[ExportedQuestion]
    number: NotRequired[int]


def export_docs(snapshot: ProjectSnapshot, analyzer: Analyzer, format_name: str, held_out: bool) -> Iterator[Doc]:
    """Yield the annotated sentences, or with `held_out` only the held-out ones.

    Only JSON Lines can flag a sentence as held out, so the other formats never mix the two kinds.
    """
    if format_name not in EXPORT_FORMATS:
        raise KugiriError(f"a project is exported as {', '.join(EXPORT_FORMATS)}, not as {format_name}")
    exports_both_kinds = format_name == "jsonl" and not held_out
    for sentence_index in sorted(snapshot.annotations):
        annotation = snapshot.annotations[sentence_index]
        is_held_out = sentence_index in snapshot.held_out
        if is_held_out != held_out and not exports_both_kinds:
            continue
        if format_name == "kytea-partial":
            yield _build_kytea_doc(annotation)
        elif format_name == "conllu":
            yield _build_conllu_doc(annotation, annotation.to_doc(analyzer.get_pipeline()))
        else:
            doc = _build_jsonl_doc(annotation, annotation.to_doc(analyzer.get_pipeline()))
            if is_held_out:
                doc.meta["held_out"] = True
            doc.meta["answers"] = list(_serialize_answers(snapshot, sentence_index))
            yield doc


def _build_kytea_doc(annotation: SentenceAnnotation) -> Doc:
    tokens = Doc(annotation.text, annotation.boundary_labels)
    columns = annotation.project_onto_tokens(tokens, ["tags", "readings"])
    return Doc(annotation.text, annotation.boundary_labels, columns)


def _build_conllu_doc(annotation: SentenceAnnotation, segmented_doc: Doc) -> Doc:
    """CoNLL-U has no unknown boundaries, so a token with predicted ones lists its annotated labels in MISC."""
    annotated_labels = Doc(annotation.text, annotation.boundary_labels).gaps
    misc_column = []
    for start, end in segmented_doc.offsets:
        labels = annotated_labels[start : end + 1]
        misc_column.append("Marked=" + "".join(LETTER_BY_GAP[label] for label in labels) if OPEN in labels else None)
    columns = {**segmented_doc.annotations, "misc": misc_column}
    return Doc(annotation.text, segmented_doc.gaps, columns, one_sentence=True)


def _build_jsonl_doc(annotation: SentenceAnnotation, segmented_doc: Doc) -> Doc:
    """The only predicted boundaries are those of the tokens that have an entity tag."""
    boundary_labels = bytearray(annotation.boundary_labels)
    for (start, end), tag in zip(segmented_doc.offsets, segmented_doc.annotations.get("entity", ()), strict=False):
        if tag:
            boundary_labels[start : end + 1] = segmented_doc.gaps[start : end + 1]
    columns = annotation.project_onto_tokens(Doc(annotation.text, boundary_labels), ALL_COMPONENTS)
    return Doc(annotation.text, boundary_labels, columns, one_sentence=True)


def _serialize_answers(snapshot: ProjectSnapshot, sentence_index: int) -> Iterator[ExportedAnswer]:
    for number in snapshot.answer_numbers_by_sentence[sentence_index]:
        answer = snapshot.answers[number]
        record: ExportedAnswer = {
            "id": answer.id,
            "time": answer.time,
            "author": answer.author,
            "source": answer.source,
            "seconds": answer.seconds,
            "layer": answer.layer,
            "marks": [mark[1:] for mark in answer.marks if mark.sentence == sentence_index],
        }
        if answer.question:
            spots = [spot[1:] for spot in answer.question.spots if spot.sentence == sentence_index]
            record["question"] = {"key": answer.question.key, "spots": spots}
        record["number"] = number
        yield record


def import_docs(
    repository: AnnotationRepository, docs: Sequence[Doc], author: str, held_out: bool, known_labels: Sequence[str]
) -> int:
    """Import `docs` atomically, and return the number of new answers.

    A sentence that is already held out is changed only by a document that is held out too.
    """
    _validate_label_sets(docs)
    has_word_boundaries = not is_character_level(docs)
    with repository.database.write_transaction():
        timestamp = get_timestamp()
        indexed_docs = _add_sentences(repository, docs, held_out)
        exported_docs = [(index, doc) for index, doc in indexed_docs if _is_project_export(doc)]
        answers = [_exclude_stored_marks(repository, answer) for answer in _deserialize_answers(exported_docs)]
        for sentence_index, doc in indexed_docs:
            marks = () if _is_project_export(doc) else _extract_imported_marks(doc, sentence_index, has_word_boundaries)
            if marks:
                answer_id = _derive_answer_id(repository, doc.text, marks)
                answers.append(Answer(answer_id, timestamp, author, "imported", 0, infer_component(marks), None, marks))
        added_count = sum(repository.add_answer(answer) for answer in answers)
        labels = dict.fromkeys(mark.value for answer in answers for mark in answer.marks if mark.column == "entity")
        repository.add_labels(label for label in labels if label != OUTSIDE_LABEL and label not in known_labels)
        return added_count


def _validate_label_sets(docs: Sequence[Doc]) -> None:
    """Reject a corpus with too many labels to train on, which suggests that its columns are mixed up."""
    tags: set[object] = set()
    relations: set[object] = set()
    for doc in docs:
        tags.update(zip_longest(doc.annotations.get("pos", ()), doc.annotations.get("tag", ())))
        relations.update(doc.annotations.get("dep", ()))
    for name, labels in (("tags", tags), ("relations", relations)):
        if len(labels) > MAX_LABEL_SET_SIZE:
            raise KugiriError(
                f"the corpus has {len(labels):,} different {name}, and a project accepts at most {MAX_LABEL_SET_SIZE}"
            )


def _add_sentences(repository: AnnotationRepository, docs: Sequence[Doc], held_out: bool) -> list[tuple[int, Doc]]:
    """Store the sentences of `docs` and their held-out flags. Return the docs to import, with their indices."""
    previous = repository.get_snapshot()
    indexed_docs = list(zip(repository.add_sentences(doc.text for doc in docs), docs, strict=True))
    if held_out:
        repository.set_held_out([index for index, _ in indexed_docs], True)
        return indexed_docs
    flagged_indices = {index for index, doc in indexed_docs if doc.meta.get("held_out") is True}
    repository.set_held_out([index for index in flagged_indices if index not in previous.annotations], True)
    protected_indices = previous.held_out - flagged_indices
    return [(index, doc) for index, doc in indexed_docs if index not in protected_indices]


def _is_project_export(doc: Doc) -> bool:
    """Other JSON Lines files may use the key `answers` for something else."""
    records = doc.meta.get("answers")
    return isinstance(records, list) and any(isinstance(record, dict) and "marks" in record for record in records)


def _extract_imported_marks(doc: Doc, sentence_index: int, has_word_boundaries: bool) -> tuple[Mark, ...]:
    """Return the annotations of `doc`, without the boundaries that a CoNLL-U export flags as predicted."""
    marks: list[Mark] = []
    if has_word_boundaries and doc.gap_constraints:
        marks += extract_marks(Doc(doc.text, find_annotated_gaps(doc)), sentence_index)
    marks += [mark for mark in extract_marks(doc, sentence_index) if mark.column != "gaps"]
    return tuple(marks)


def _deserialize_answers(indexed_docs: Iterable[tuple[int, Doc]]) -> list[Answer]:
    """Reassemble the answers that an export has distributed over its sentences, in their original order."""
    answers: dict[str, Answer] = {}
    numbers: dict[str, int] = {}
    for sentence_index, doc in indexed_docs:
        try:
            for record in doc.meta["answers"]:
                answers[record["id"]] = _merge_answer_record(answers.get(record["id"]), record, sentence_index)
                numbers[record["id"]] = int(record["number"])
        except (LookupError, TypeError, ValueError, OverflowError):
            raise KugiriError(
                f'"answers" is not in the format of a project export, in the sentence that begins {doc.text[:20]!r}'
            ) from None
    return sorted(answers.values(), key=lambda answer: numbers[answer.id])


def _merge_answer_record(answer: Answer | None, record: ExportedAnswer, sentence_index: int) -> Answer:
    """Add one sentence's `record` to `answer`, which is None for the first record with its id."""
    if answer is None:
        answer = Answer(
            record["id"],
            record["time"],
            record["author"],
            record["source"],
            record["seconds"],
            record["layer"],
            None,
            (),
        )
    marks = (*answer.marks, *(Mark(sentence_index, *fields) for fields in record["marks"]))
    question = answer.question
    if "question" in record:
        spots = list(question.spots) if question else []
        spots += [Spot(sentence_index, *map(int, offsets)) for offsets in record["question"]["spots"]]
        question = Question(answer.layer, record["question"]["key"], tuple(spots)) if spots else None
    return answer._replace(marks=marks, question=question)


def _hash_json(value: object) -> str:
    return hashlib.sha256(encode_json(value).encode("utf-8", "replace")).hexdigest()[:32]


def _exclude_stored_marks(repository: AnnotationRepository, answer: Answer) -> Answer:
    """If an earlier import stored `answer` for only some of its sentences, return a new answer for the others."""
    stored = repository.find_answer(answer.id)
    if stored is None or stored.is_undone:
        return answer
    stored_indices = {mark.sentence for mark in stored.answer.marks}
    new_marks = tuple(mark for mark in answer.marks if mark.sentence not in stored_indices)
    if not new_marks:
        return answer
    return answer._replace(id=_hash_json([answer.id, new_marks]), question=None, marks=new_marks)


def _derive_answer_id(repository: AnnotationRepository, text: str, marks: Sequence[Mark]) -> str:
    """Return a content hash, so that a repeated import adds nothing unless the earlier answer has been undone."""
    answer_id = _hash_json([text, [mark[1:] for mark in marks]])
    while True:
        stored = repository.find_answer(answer_id)
        if stored is None or not stored.is_undone:
            return answer_id
        answer_id = _hash_json(answer_id)
