"""Merging the entities of the value grammar into the tags of a learned recognizer."""

from collections.abc import Iterator, Sequence

from kugiri.pipeline.batch import DocBatch
from kugiri.text.constants import VALUE_LABELS

LANGUAGES = ("zh", "ja")
# The grammar has no scores, so this estimate of its precision is the confidence of every tag that it changes.
GRAMMAR_CONFIDENCE = 0.95
# Inside a match of the grammar, the bundled models' entities of these types are errors, such as 美 in 100美元.
REPLACEABLE_TYPES = frozenset({"PER", "LOC", "ORG", "PERSON", "GPE", "PRODUCT", "CARDINAL", "PHONE", *VALUE_LABELS})


class EntityGrammar:
    """Adds dates, times and amounts to the BIO tags of any recognizer. It is stored as only its `language`.

    A match is dropped if it contradicts an annotation, contains a user word or an annotated token that is a proper
    noun, or overlaps a learned entity that extends beyond it or has a type of the user's own.
    """

    labels = VALUE_LABELS

    def __init__(self, language: str) -> None:
        if language not in LANGUAGES:
            raise ValueError(f"the grammar is {language!r:.40}; expected one of {', '.join(LANGUAGES)}")
        self.language = language

    def update_tags(self, batch: DocBatch, tags: list[str]) -> None:
        """Write the grammar's entities into `tags`, which the learned recognizer predicted for `batch`."""
        for start, new_tags in list(self._iter_replacements(batch, tags)):
            tags[start : start + len(new_tags)] = new_tags

    def update_probabilities(self, batch: DocBatch, tags: Sequence[str], probabilities: list[float]) -> None:
        """Replace the probability of each of the learned `tags` that `update_tags` changes."""
        for start, new_tags in self._iter_replacements(batch, tags):
            for token, tag in enumerate(new_tags, start):
                if tag != tags[token]:
                    probabilities[token] = GRAMMAR_CONFIDENCE

    def _iter_replacements(self, batch: DocBatch, tags: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
        """Yield the first token and the tags of each match that is kept."""
        # Imported here, so that only a model with the grammar compiles its patterns.
        from kugiri.pipeline.ner.value_finder import find_entities

        annotated_tags = batch.annotations.get("entity")
        annotated_pos = batch.annotations.get("pos")
        if annotated_tags:
            tags = [annotated or tag for annotated, tag in zip(annotated_tags, tags, strict=True)]
        doc_start = 0
        for doc in batch.docs:
            doc_end = doc_start + len(doc)
            for indices, label in find_entities(doc, self.language):
                start = doc_start + indices.start
                stop = doc_start + indices.stop
                new_tags = [f"B-{label}"] + [f"I-{label}"] * (len(indices) - 1)
                is_crossed = tags[start][0] == "I" or (stop < doc_end and tags[stop][0] == "I")
                if is_crossed or not self._can_replace(tags[start:stop]):
                    continue
                if annotated_pos and "PROPN" in annotated_pos[start:stop]:
                    continue
                if annotated_tags and any(
                    annotated not in (None, tag)
                    for annotated, tag in zip(annotated_tags[start:stop], new_tags, strict=True)
                ):
                    continue
                yield start, new_tags
            doc_start = doc_end

    def _can_replace(self, tags: Sequence[str]) -> bool:
        """Return whether a match takes precedence over the learned `tags` of its tokens."""
        first_type = tags[0][2:]
        # The bundled Chinese recognizer has no such type, so this entity follows the convention of the user's corpus.
        if self.language == "zh" and first_type in VALUE_LABELS and all(tag == f"I-{first_type}" for tag in tags[1:]):
            return False
        return all(tag == "O" or tag[2:] in REPLACEABLE_TYPES for tag in tags)
