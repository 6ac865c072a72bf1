"""`accuracy`: character, word and word-id accuracy as sclite computes it, and the most frequent confusions."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict, cast

from kugiri.analyzer import Analyzer
from kugiri.errors import KugiriError
from kugiri.evaluation.edit_alignment import align_sequences
from kugiri.formats.base import get_column_values
from kugiri.lm.asr.error_classifier import ERROR_KINDS, ErrorClassifier
from kugiri.lm.builder.corpus_reader import TokenReader, strip_label
from kugiri.lm.loader import resolve_analyzer
from kugiri.lm.scorer import escape_whitespace, join_tokens
from kugiri.lm.transcripts import TranscriptSource, Utterance, match_utterance_ids, read_transcript
from kugiri.text.doc import Doc
from kugiri.text.language_detection import detect_language
from kugiri.text.normalization import ASCII_LOWERCASE_TABLE
from kugiri.text.views import Span
from kugiri.util.files import FilePath

# word/TAG, but not a fraction such as 1/2.
TAGGED_WORD = re.compile(r"\S+/[^\s/\d][^\s/]*")
# The number of reference words on each side of the error in an example.
CONTEXT_LENGTH = 3
# The maximum number of examples of one confusion.
MAX_EXAMPLES = 3


class EditCountsDict(TypedDict):
    accuracy: float
    total: int
    correct: int
    substituted: int
    deleted: int
    inserted: int


class ConfusionDict(TypedDict):
    kind: str
    reference: str
    hypothesis: str
    times: int
    examples: list[tuple[str, str]]


class AccuracyDict(TypedDict):
    sentences: int
    right_sentences: int
    characters: EditCountsDict
    words: EditCountsDict
    ids: EditCountsDict | None
    errors: dict[str, int]
    confusions: list[ConfusionDict]


@dataclass
class EditCounts:
    """The number of each edit operation in the alignments of references and hypotheses."""

    correct: int = 0
    substituted: int = 0
    deleted: int = 0
    inserted: int = 0

    @property
    def total(self) -> int:
        """The total length of the references."""
        return self.correct + self.substituted + self.deleted

    @property
    def accuracy(self) -> float:
        """100 minus the error rate in percent. Insertions are errors, so it can be negative."""
        return 100 * (self.correct - self.inserted) / self.total

    def add_alignment(self, operations: str) -> None:
        """Count the `operations` that `align_sequences` returned."""
        self.correct += operations.count("C")
        self.substituted += operations.count("S")
        self.deleted += operations.count("D")
        self.inserted += operations.count("I")

    def as_dict(self) -> EditCountsDict:
        """Return the counts, their total and the accuracy."""
        return {
            "accuracy": self.accuracy,
            "total": self.total,
            "correct": self.correct,
            "substituted": self.substituted,
            "deleted": self.deleted,
            "inserted": self.inserted,
        }


class Confusion(NamedTuple):
    """A span of the references that was recognized as something else.

    Attributes:
        kind: "segmentation", "part of speech", "homophone or variant" or "other".
        reference: The correct words.
        hypothesis: The recognized words.
        times: The number of occurrences.
        examples: Up to three pairs of an utterance id and the reference words around the error.
    """

    kind: str
    reference: str
    hypothesis: str
    times: int
    examples: list[tuple[str, str]]

    def as_dict(self) -> ConfusionDict:
        """Return the fields by name."""
        return {
            "kind": self.kind,
            "reference": self.reference,
            "hypothesis": self.hypothesis,
            "times": self.times,
            "examples": self.examples,
        }


@dataclass
class Accuracy:
    """The result of `accuracy`.

    Attributes:
        sentences: The number of utterances.
        right_sentences: The number of utterances without character errors.
        characters: The edit counts over characters.
        words: The edit counts over words.
        ids: The edit counts over words with their tags, or None unless both sides have tags.
        confusions: The errors, most frequent first.
    """

    sentences: int = 0
    right_sentences: int = 0
    characters: EditCounts = field(default_factory=EditCounts)
    words: EditCounts = field(default_factory=EditCounts)
    ids: EditCounts | None = None
    confusions: list[Confusion] = field(default_factory=list)

    @property
    def errors(self) -> dict[str, int]:
        """The number of errors of each kind."""
        counts = dict.fromkeys(ERROR_KINDS, 0)
        for confusion in self.confusions:
            counts[confusion.kind] += confusion.times
        return counts

    def as_dict(self, top: int | None = None) -> AccuracyDict:
        """Return the values that `kugiri lm accuracy --json` prints.

        Args:
            top: The maximum number of confusions, or None for all.
        """
        return {
            "sentences": self.sentences,
            "right_sentences": self.right_sentences,
            "characters": self.characters.as_dict(),
            "words": self.words.as_dict(),
            "ids": self.ids.as_dict() if self.ids else None,
            "errors": self.errors,
            "confusions": [confusion.as_dict() for confusion in self.confusions[:top]],
        }


class TokenizedUtterance(NamedTuple):
    """The `tokens` of an utterance, which may be word/TAG, and its `words` without tags."""

    tokens: list[str]
    words: list[str]


def tokenize_utterance(utterance: Utterance, nlp: Analyzer | None, include_tags: bool = True) -> list[str]:
    """Return the words of `utterance`, as word/TAG if `include_tags` and it has tags. `nlp` analyzes untagged text."""
    if isinstance(utterance, Span):
        indices = utterance.indices
        doc = cast(Doc, utterance.doc)
        tags = get_column_values(doc, "tag", "pos")[indices.start : indices.stop] if include_tags else [None]
        return TokenReader("word" if None in tags else "id").format_sentence(utterance).split()
    if not isinstance(utterance, Doc):
        text = join_tokens(utterance)
        if nlp is None or is_mostly_tagged([text.split()]):
            return text.split()
        utterance = nlp(text)
    words = [escape_whitespace(word) for word in utterance.words]
    tags = get_column_values(utterance, "tag", "pos") if include_tags else [None]
    if None in tags:
        return words
    return [f"{word}/{escape_whitespace(str(tag))}" for word, tag in zip(words, tags, strict=True)]


def is_mostly_tagged(sentences: Iterable[list[str]]) -> bool:
    counts = Counter(bool(TAGGED_WORD.fullmatch(token)) for tokens in sentences for token in tokens)
    return counts[True] > counts[False]


def tokenize_transcript(utterances: Iterable[Utterance], nlp: Analyzer | None) -> tuple[list[TokenizedUtterance], bool]:
    """Return the tokenized `utterances`, and whether they have tags."""
    sentences = [tokenize_utterance(utterance, nlp) for utterance in utterances]
    has_tags = is_mostly_tagged(sentences)
    unit = "id" if has_tags else "word"
    tokenized = [TokenizedUtterance(tokens, [strip_label(token, unit) for token in tokens]) for tokens in sentences]
    return tokenized, has_tags


def find_error_runs(operations: str) -> Iterator[tuple[slice, slice]]:
    """Yield the range of each maximal run of errors in the reference and in the hypothesis."""
    reference_start = 0
    hypothesis_start = 0
    for run in re.findall("C+|[^C]+", operations):
        reference_end = reference_start + len(run) - run.count("I")
        hypothesis_end = hypothesis_start + len(run) - run.count("D")
        if run[0] != "C":
            yield slice(reference_start, reference_end), slice(hypothesis_start, hypothesis_end)
        reference_start = reference_end
        hypothesis_start = hypothesis_end


def format_context(words: list[str], span: slice) -> str:
    """Return `words[span]` in brackets, with the surrounding words."""
    left_context = words[max(span.start - CONTEXT_LENGTH, 0) : span.start]
    right_context = words[span.stop : span.stop + CONTEXT_LENGTH]
    return " ".join([*left_context, f"[{' '.join(words[span])}]", *right_context])


class AccuracyAccumulator:
    """Aligns pairs of utterances, and accumulates their edit counts and confusions."""

    def __init__(self, classifier: ErrorClassifier, compare_tags: bool, case_sensitive: bool) -> None:
        self._classifier = classifier
        self._case_sensitive = case_sensitive
        self._result = Accuracy(ids=EditCounts() if compare_tags else None)
        self._examples: dict[tuple[str, str, str], list[tuple[str, str]]] = {}  # by kind, reference and hypothesis

    def add_pair(self, utterance_id: str, reference: TokenizedUtterance, hypothesis: TokenizedUtterance) -> None:
        result = self._result
        reference_words = self._fold_case(reference.words)
        hypothesis_words = self._fold_case(hypothesis.words)
        character_operations = align_sequences("".join(reference_words), "".join(hypothesis_words))
        result.characters.add_alignment(character_operations)
        result.sentences += 1
        if not character_operations.strip("C"):
            result.right_sentences += 1
        operations = align_sequences(reference_words, hypothesis_words)
        result.words.add_alignment(operations)

        # Confusions come from the alignment with tags if both sides have them.
        reference_tokens = reference.tokens if result.ids else reference.words
        hypothesis_tokens = hypothesis.tokens if result.ids else hypothesis.words
        if result.ids:
            operations = align_sequences(self._fold_case(reference_tokens), self._fold_case(hypothesis_tokens))
            result.ids.add_alignment(operations)
        for kind, reference_span, hypothesis_span in self._locate_errors(operations, reference_words, hypothesis_words):
            expected = reference_tokens[reference_span]
            actual = hypothesis_tokens[hypothesis_span]
            if self._fold_case(expected) != self._fold_case(actual):
                examples = self._examples.setdefault((kind, " ".join(expected), " ".join(actual)), [])
                examples.append((utterance_id, format_context(reference.words, reference_span)))

    def build_result(self) -> Accuracy:
        confusions = [
            Confusion(kind, reference, hypothesis, len(examples), examples[:MAX_EXAMPLES])
            for (kind, reference, hypothesis), examples in self._examples.items()
        ]
        self._result.confusions = sorted(confusions, key=lambda confusion: -confusion.times)
        return self._result

    def _locate_errors(
        self, operations: str, reference: list[str], hypothesis: list[str]
    ) -> Iterator[tuple[str, slice, slice]]:
        """Yield the kind of each error, and its range in `reference` and in `hypothesis`."""
        for reference_run, hypothesis_run in find_error_runs(operations):
            reference_start = reference_run.start
            hypothesis_start = hypothesis_run.start
            for error in self._classifier.classify_run(reference[reference_run], hypothesis[hypothesis_run]):
                reference_end = reference_start + error.reference_length
                hypothesis_end = hypothesis_start + error.hypothesis_length
                yield error.kind, slice(reference_start, reference_end), slice(hypothesis_start, hypothesis_end)
                reference_start = reference_end
                hypothesis_start = hypothesis_end

    def _fold_case(self, words: list[str]) -> list[str]:
        return words if self._case_sensitive else [word.translate(ASCII_LOWERCASE_TABLE) for word in words]


def accuracy(
    references: TranscriptSource,
    hypotheses: TranscriptSource,
    *,
    model: Analyzer | FilePath | None = None,
    language: str | None = None,
    case_sensitive: bool = False,
    input_format: str | None = None,
    encoding: str | None = None,
) -> Accuracy:
    """Compare recognized text with references, and classify the errors.

    Args:
        references: The correct texts, as a path, a list or a mapping by utterance id.
        hypotheses: The recognized texts, in any of the same forms.
        model: An analyzer, or its name or path, that segments and tags both sides, and provides readings.
        language: "zh" or "ja", whose readings identify homophones if `model` has none, or "" for no readings. By
            default it is detected from the script.
        case_sensitive: Whether ASCII letters that differ in case are errors.
        input_format: The format of the files. By default it is detected.
        encoding: The encoding of the files. By default it is detected.

    Returns:
        The character, word and word-id accuracy, and the confusions.

    Raises:
        KugiriError: An input is empty or malformed, an utterance is too long, or the utterance ids do not match.
    """
    if language not in (None, "", "zh", "ja"):
        raise KugiriError(f"language must be zh or ja, not {language!r}")
    reference_transcript = read_transcript(references, input_format, encoding, is_reference=True)
    hypothesis_transcript = read_transcript(hypotheses, input_format, encoding, is_reference=False)
    id_map = match_utterance_ids(reference_transcript, hypothesis_transcript)
    nlp = None if model is None else resolve_analyzer(model)
    reference_utterances, references_have_tags = tokenize_transcript(
        (reference_transcript.utterances[key] for key in id_map), nlp
    )
    hypothesis_utterances, hypotheses_have_tags = tokenize_transcript(
        (hypothesis_transcript.utterances[key] for key in id_map.values()), nlp
    )
    if not any(utterance.tokens for utterance in reference_utterances):
        raise KugiriError(f"{reference_transcript.name} contains no words")

    if language is None:
        language = detect_language(word for utterance in reference_utterances for word in utterance.words)
    has_readings = nlp is not None and nlp.language in ("zh", "ja") and "readings" in nlp.layers
    classifier = ErrorClassifier(nlp if has_readings else language)
    accumulator = AccuracyAccumulator(classifier, references_have_tags and hypotheses_have_tags, case_sensitive)
    for utterance_id, reference, hypothesis in zip(id_map, reference_utterances, hypothesis_utterances, strict=True):
        try:
            accumulator.add_pair(utterance_id, reference, hypothesis)
        except KugiriError as error:
            location = f"{reference_transcript.name}, {reference_transcript.describe_utterance(utterance_id)}"
            raise KugiriError(f"{location}: {error}") from None
    return accumulator.build_result()
