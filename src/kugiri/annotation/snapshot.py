"""An immutable in-memory copy of a project at one revision."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Self

from kugiri.annotation.records import Answer, ReviewItem
from kugiri.annotation.sentence_annotation import SentenceAnnotation
from kugiri.annotation.text_input import split_sentences
from kugiri.errors import KugiriError
from kugiri.util.concurrency import cached_property

# A sentence with fewer characters may occur in any text, so sharing it with held-out text is not a leak.
MIN_LEAKED_SENTENCE_LENGTH = 5


@lru_cache(1 << 16)
def _compute_overlap_keys(text: str) -> tuple[str, ...]:
    """Return `text` and its sentences. A line of a corpus may contain several."""
    sentences = [sentence for sentence in split_sentences([text]) if len(sentence) >= MIN_LEAKED_SENTENCE_LENGTH]
    return (text, *sentences)


@dataclass(frozen=True)
class ProjectSnapshot:
    """Sentences are indexed from 0. An answer's number is its row number in the database.

    Attributes:
        revision: The value of the database's change counter.
        texts: The text of each sentence.
        held_out: The indices of the sentences that are reserved for evaluation.
        labels: The entity labels that the project defines.
        answers: The answers that have not been undone, by number, oldest first.
        last_answer_number: The number of the latest answer, including undone ones.
        answer_numbers_by_sentence: The answers that annotate each annotated sentence, oldest first.
        annotations: The merged marks of each annotated sentence.
        review_items: Keyed by the component and the key of their questions.
    """

    revision: int = -1
    texts: Sequence[str] = ()
    held_out: frozenset[int] = frozenset()
    labels: Sequence[str] = ()
    answers: Mapping[int, Answer] = field(default_factory=dict)
    last_answer_number: int = 0
    answer_numbers_by_sentence: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    annotations: Mapping[int, SentenceAnnotation] = field(default_factory=dict)
    review_items: Mapping[tuple[str, str], ReviewItem] = field(default_factory=dict)

    def get_text(self, sentence_index: Any) -> str:
        if type(sentence_index) is not int or not 0 <= sentence_index < len(self.texts):
            raise KugiriError(f"the project has no sentence {sentence_index!r}")
        return self.texts[sentence_index]

    def get_annotation(self, sentence_index: int) -> SentenceAnnotation:
        return self.annotations.get(sentence_index) or SentenceAnnotation(self.get_text(sentence_index))

    @cached_property
    def training_examples(self) -> list[SentenceAnnotation]:
        """The annotated sentences outside the test set.

        They are ordered by their first answer, so the occurrences of one query fall into the same training fold.
        """
        answer_numbers = self.answer_numbers_by_sentence
        indices = sorted(answer_numbers, key=lambda index: (answer_numbers[index][0], index))
        return [self.annotations[index] for index in indices if not self.overlaps_test_set(index)]

    @cached_property
    def _held_out_keys(self) -> set[str]:
        return {key for index in self.held_out for key in _compute_overlap_keys(self.texts[index])}

    def overlaps_test_set(self, sentence_index: int) -> bool:
        """Return whether a sentence is held out, or has a sentence in common with a held-out text."""
        if not self.held_out:
            return False
        return not self._held_out_keys.isdisjoint(_compute_overlap_keys(self.texts[sentence_index]))

    def with_answers(self, answers: Mapping[int, Answer]) -> Self:
        """Return a copy whose answers are `answers`. Only the affected sentences are merged again."""
        toggled_numbers_by_sentence: dict[int, set[int]] = defaultdict(set)
        for number in answers.keys() ^ self.answers.keys():
            for mark in (answers.get(number) or self.answers[number]).marks:
                toggled_numbers_by_sentence[mark.sentence].add(number)

        numbers_by_sentence = dict(self.answer_numbers_by_sentence)
        annotations = dict(self.annotations)
        for index, toggled_numbers in toggled_numbers_by_sentence.items():
            numbers = sorted(toggled_numbers.symmetric_difference(numbers_by_sentence.get(index, ())))
            if numbers:
                marks = (mark for number in numbers for mark in answers[number].marks if mark.sentence == index)
                numbers_by_sentence[index] = tuple(numbers)
                annotations[index] = SentenceAnnotation(self.texts[index], marks)
            else:
                del numbers_by_sentence[index]
                del annotations[index]
        return replace(self, answers=answers, answer_numbers_by_sentence=numbers_by_sentence, annotations=annotations)

    def select_answers(self, answer_numbers: Iterable[int]) -> Self:
        """Return a copy that has only the answers in `answer_numbers`."""
        unannotated = replace(self, answers={}, answer_numbers_by_sentence={}, annotations={})
        return unannotated.with_answers({number: self.answers[number] for number in answer_numbers})
