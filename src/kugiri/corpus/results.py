"""The results of `stats`, `report` and `compare`. Their keys are the documented JSON keys."""

from typing import Literal, NotRequired, TypedDict

WordCount = tuple[str, int]


class Location(TypedDict):
    file: str
    line: int


class WordContext(TypedDict):
    """The words on each side of a span, separated by spaces."""

    before: str
    after: str


class Histogram(TypedDict):
    """A distribution of lengths. `counts` holds [length, count] pairs."""

    mean: float
    median: int
    longest: int
    counts: list[list[int]]


class SizeStatistics(TypedDict):
    files: list[str]
    documents: int
    sentences: int
    repeated_sentences: int
    words: int
    characters: int
    characters_not_cut: int
    vocabulary: int
    words_seen_once: int
    commonest_words: list[WordCount]
    sentence_length: Histogram
    word_length: Histogram
    weighted_length: list[float]
    suggested_tag_set: int
    vocabulary_growth: list[list[int]]


class AmbiguousWord(TypedDict):
    word: str
    tags: dict[str | None, int]


class TagStatistics(TypedDict):
    column: str
    counts: dict[str | None, int]
    words_with_several: int
    share_of_vocabulary: float
    share_of_words: float
    examples: list[AmbiguousWord]


class CharacterPositions(TypedDict):
    character: str
    count: int
    bound_to: str | None
    shares: dict[str, float]
    examples: dict[str, list[WordCount]]


class PositionStatistics(TypedDict):
    characters: int
    bound: int
    free: int
    bound_to: dict[str, int]
    table: list[CharacterPositions]


class LeakedSentence(TypedDict):
    text: str
    test: Location
    corpus: Location


class OverlapStatistics(TypedDict):
    """A test set's out-of-vocabulary words, and its sentences that the corpus also has."""

    files: list[str]
    words: int
    sentences: int
    unknown_word_rate: float
    unknown_vocabulary: int
    unknown_words: list[WordCount]
    leaked_sentences: int
    leaks: list[LeakedSentence]


class FrequencySpectrum(TypedDict):
    """`seen` has the shares of the distinct n-grams with a count of 1, 2, 3, 4 and more."""

    order: int
    distinct: int
    seen: list[float]


class LearningCurvePoint(TypedDict):
    words: int
    perplexity: float
    bits_per_document: float


class ClassCurvePoint(TypedDict):
    classes: int
    perplexity: float


class NgramStatistics(TypedDict):
    ngrams: list[FrequencySpectrum]
    learning_curve: list[LearningCurvePoint]


class CommonStatistics(SizeStatistics, NgramStatistics):
    """The statistics that a single corpus and each language of a parallel corpus both have."""

    language: str | None
    tags: TagStatistics | None


class MistakeRecord(Location, WordContext):
    """A `Mistake` as JSON holds it."""

    kind: str
    score: float
    text: str
    found: str
    suggested: str
    times: tuple[int, int]
    times_in_context: tuple[int, int]
    model: float | None
    document: int
    start: int
    end: int


class CorpusStatistics(CommonStatistics):
    """The result of `stats`."""

    test: OverlapStatistics | None
    positions: PositionStatistics


class CorpusReport(CorpusStatistics):
    """The result of `report`. `mistakes` has up to `top` of each kind."""

    mistakes: NotRequired[list[MistakeRecord]]
    top: NotRequired[int]


class LanguageStatistics(CommonStatistics):
    class_curve: list[ClassCurvePoint]
    perplexity: float | None
    bits_per_sentence: float | None


class ComparisonHeader(TypedDict):
    names: list[str]
    language: str | None


class Disagreement(WordContext):
    """`ways` has each annotation's version of the span, and `lines` every line that has this disagreement."""

    kind: str
    ways: dict[str, str]
    lines: list[int]
    file: str


class AnnotationComparison(ComparisonHeader):
    kind: Literal["annotations"]
    words: list[list[float]]
    mean: float
    tags: list[list[float | None]] | None
    disagreeing_spots: int
    disagreements: list[Disagreement]


class SegmentationCount(TypedDict):
    cut: str
    times: int


class StandardDifference(TypedDict):
    string: str
    ways: dict[str, SegmentationCount]


class StandardComparison(ComparisonHeader):
    kind: Literal["standards"]
    words: list[int]
    f1: list[list[float]]
    consistency: list[list[float]]
    different_strings: int
    differences: list[StandardDifference]


class ParallelComparison(ComparisonHeader):
    kind: Literal["parallel"]
    languages: list[LanguageStatistics]


Comparison = AnnotationComparison | StandardComparison | ParallelComparison
