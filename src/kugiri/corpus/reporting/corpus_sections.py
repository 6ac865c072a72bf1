"""The sections of a report on one corpus."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from kugiri.corpus.error_detection.detector import SPELLING
from kugiri.corpus.reporting.sections import Concordance, Plot, Section, format_cell, format_percentage
from kugiri.corpus.results import (
    CharacterPositions,
    CommonStatistics,
    CorpusStatistics,
    Histogram,
    Location,
    MistakeRecord,
    OverlapStatistics,
    PositionStatistics,
    TagStatistics,
)
from kugiri.corpus.statistics import MAX_LONG_WORD_SHARE, POSITIONS, WEIGHTED_LENGTHS

# The bins of `FrequencySpectrum.seen`.
FREQUENCY_LABELS = ("once", "twice", "3 times", "4 times", "more")
# A length plot covers this share of the items. The longest would compress the rest.
PLOTTED_SHARE = 0.995
MAX_UNKNOWN_WORDS = 15
MAX_PLOTTED_TAGS = 20
# In characters.
MAX_SENTENCE_EXCERPT = 80
MISTAKE_HEADER = ["", "score", "kind", "where", "context", "has", "suggested", "elsewhere: has / suggested", "model"]


def format_location(location: Location) -> str:
    return f"{location['file']}:{location['line']}"


def format_counts(pairs: Iterable[tuple[str | None, int]]) -> str:
    return "  ".join(f"{name} {count:,}" for name, count in pairs)


def shorten_sentence(text: str) -> str:
    return text if len(text) <= MAX_SENTENCE_EXCERPT else f"{text[:MAX_SENTENCE_EXCERPT]}…"


def compute_percentages(histogram: Histogram) -> list[tuple[int, float]]:
    total = sum(count for _, count in histogram["counts"])
    cumulative_count = 0
    points = []
    for length, count in histogram["counts"]:
        if cumulative_count <= PLOTTED_SHARE * total:
            points.append((length, 100 * count / total))
        cumulative_count += count
    return points


def build_ngram_section(corpora: Mapping[str, CommonStatistics]) -> Section:
    is_comparison = len(corpora) > 1
    rows = []
    bars = {}
    for name, corpus in corpora.items():
        for spectrum in corpus["ngrams"]:
            label = f"{name}, {spectrum['order']}-grams" if is_comparison else f"{spectrum['order']}-grams"
            rows.append([label, spectrum["distinct"], *map(format_percentage, spectrum["seen"])])
            if spectrum["order"] == 2 or not is_comparison:
                bars[label] = list(zip(FREQUENCY_LABELS, (100 * share for share in spectrum["seen"]), strict=True))
    return Section(
        "N-grams",
        "The number of distinct n-grams, and how often they occur. The more of them occur only once, the sparser the"
        " corpus is for a language model.",
        ["", "distinct", *FREQUENCY_LABELS],
        rows,
        Plot("bars", "occurrences", "% of distinct n-grams", bars),
    )


def build_learning_curve_sections(corpora: Mapping[str, CommonStatistics]) -> Iterator[Section]:
    rows = []
    series = {}
    for name, corpus in corpora.items():
        curve = corpus["learning_curve"]
        series[name] = [(point["words"], point["perplexity"]) for point in curve]
        if len(curve) > 1:
            reduction = 1 - curve[-1]["perplexity"] / curve[-2]["perplexity"]
            rows.append([name, curve[-1]["words"], curve[-1]["perplexity"], format_percentage(reduction)])
    if rows:
        yield Section(
            "Would more text help?",
            "The perplexity of held-out text under a trigram model, as its training text doubles. Lower is better. If"
            " the last doubling still reduced it much, the next will reduce it nearly as much.",
            ["", "training words", "perplexity", "reduction by the last doubling"],
            rows,
            Plot("lines", "training words", "perplexity", series, has_log_x_axis=True),
        )


def build_distribution_sections(corpora: Mapping[str, CommonStatistics]) -> Iterator[Section]:
    """The sections that show one corpus, or the languages of a parallel corpus side by side."""
    sentence_lengths = {name: compute_percentages(corpus["sentence_length"]) for name, corpus in corpora.items()}
    yield Section(
        "Sentence length",
        "The share of sentences with each number of words. A spike at the left is often headings, and a long"
        " tail is often sentences that were not split.",
        plot=Plot("lines", "words in a sentence", "% of sentences", sentence_lengths),
    )
    word_lengths = {name: compute_percentages(corpus["word_length"]) for name, corpus in corpora.items()}
    yield Section(
        "Word length",
        "The share of running words with each number of characters. The longer the words, the coarser the"
        " segmentation standard.",
        plot=Plot("bars", "characters in a word", "% of words", word_lengths),
    )
    vocabulary_growth = {name: corpus["vocabulary_growth"] for name, corpus in corpora.items()}
    yield Section(
        "Vocabulary growth",
        "The number of distinct words after each number of running words. While the line still climbs, more text"
        " brings new words. A change of slope marks a change of source.",
        plot=Plot("lines", "running words", "distinct words", vocabulary_growth),
    )
    yield build_ngram_section(corpora)
    yield from build_learning_curve_sections(corpora)


def build_mistake_rows(mistakes: Sequence[MistakeRecord]) -> list[list[object]]:
    return [
        [
            rank,
            mistake["score"],
            mistake["kind"],
            format_location(mistake),
            Concordance(mistake["before"], mistake["text"], mistake["after"]),
            mistake["found"],
            mistake["suggested"],
            "{:,} / {:,}".format(*mistake["times"]),
            mistake["model"] and format_percentage(mistake["model"]),
        ]
        for rank, mistake in enumerate(mistakes, 1)
    ]


def build_mistake_section(mistakes: Sequence[MistakeRecord]) -> Section:
    description = (
        "Check from the top; some will be correct as they are. “Elsewhere” counts the same string in the rest of the"
        " corpus, and “model” is the probability of the suggestion under a model that was trained without this line."
    )
    if not mistakes:
        description = "No annotation error is suspected."
    return Section("Suspected annotation errors", description, MISTAKE_HEADER, build_mistake_rows(mistakes))


def build_spelling_section(mistakes: Sequence[MistakeRecord]) -> Section:
    columns = slice(MISTAKE_HEADER.index("where"), MISTAKE_HEADER.index("model"))
    return Section(
        "Spelling variants",
        "Words that the corpus also spells in a more frequent way, each at its first occurrence. They split one"
        " word's counts.",
        MISTAKE_HEADER[columns],
        [row[columns] for row in build_mistake_rows(mistakes)],
    )


def build_overlap_sections(overlap: OverlapStatistics) -> Iterator[Section]:
    yield Section(
        "Against the test set",
        "Unknown words are those that the corpus lacks, and a model finds them hardest. A leaked sentence is"
        " in the corpus too, and inflates any score on this test set.",
        rows=[
            ["words", overlap["words"]],
            ["unknown-word rate", f"{overlap['unknown_word_rate']:.2%}"],
            ["distinct unknown words", overlap["unknown_vocabulary"]],
            ["the most frequent of them", format_counts(overlap["unknown_words"][:MAX_UNKNOWN_WORDS])],
            ["leaked sentences", f"{overlap['leaked_sentences']:,} of {overlap['sentences']:,}"],
        ],
    )
    if overlap["leaks"]:
        yield Section(
            "Leaked sentences",
            "The longest come first, since a short one may be the same by chance.",
            ["in the test set", "in the corpus", "sentence"],
            [
                [format_location(leak["test"]), format_location(leak["corpus"]), shorten_sentence(leak["text"])]
                for leak in overlap["leaks"]
            ],
        )


def build_position_row(character: CharacterPositions) -> list[object]:
    row: list[object] = [character["character"], character["count"], character["bound_to"]]
    for position in POSITIONS:
        examples = character["examples"].get(position)
        row.append(f"{character['shares'][position]:.0%}  {format_counts(examples)}" if examples else "")
    return row


def build_position_sections(positions: PositionStatistics) -> Iterator[Section]:
    counts = {**positions["bound_to"], "free": positions["free"]}
    bound_share = format_percentage(positions["bound"] / positions["characters"])
    yield Section(
        "Bound and free characters",
        "A character is bound to a position that it takes more than half of the time: first (B), second (B2),"
        " third (B3), later (M), last (E) or alone (S). The more are bound, the better a character predicts"
        " word boundaries.",
        ["characters", "bound", *counts],
        [[positions["characters"], bound_share, *counts.values()]],
        Plot("bars", "dominant position", "characters", {"": list(counts.items())}),
    )
    yield Section(
        "Each character's positions",
        "The share of a character's occurrences in each position, with its most frequent words there and their counts.",
        ["", "count", "bound to", *POSITIONS],
        list(map(build_position_row, positions["table"])),
    )


def build_tag_sections(tags: TagStatistics) -> Iterator[Section]:
    counts = list(tags["counts"].items())
    yield Section(
        "Tags",
        f"The number of running words with each tag in the column {tags['column']}. A tag with only a few words may"
        " be a typo.",
        ["tag", "words"],
        counts,
        Plot("bars", "the most frequent tags", "words", {"": counts[:MAX_PLOTTED_TAGS]}),
    )
    yield Section(
        "Words with several tags",
        f"{tags['words_with_several']:,} words have more than one tag: {format_percentage(tags['share_of_vocabulary'])}"
        f" of the vocabulary, and {format_percentage(tags['share_of_words'])} of the running words. Those at the top"
        " most often lack their majority tag, so a tagger must disambiguate them.",
        ["word", "tags"],
        [[example["word"], format_counts(example["tags"].items())] for example in tags["examples"]],
    )


def build_size_section(statistics: CorpusStatistics) -> Section:
    rows: list[list[object]] = [
        ["documents", statistics["documents"]],
        ["sentences", statistics["sentences"]],
        ["repeated sentences", statistics["repeated_sentences"]],
        ["words", statistics["words"]],
        ["characters", statistics["characters"]],
    ]
    if statistics["characters_not_cut"]:
        rows.append(["unsegmented characters", statistics["characters_not_cut"]])
    sentence_length = statistics["sentence_length"]
    sentence_summary = sentence_length["mean"], sentence_length["median"], sentence_length["longest"]
    word_length = statistics["word_length"]
    rows += [
        ["vocabulary", statistics["vocabulary"]],
        ["words seen once", statistics["words_seen_once"]],
        ["words in a sentence: mean / median / maximum", " / ".join(map(format_cell, sentence_summary))],
        ["characters in a word: mean / maximum", f"{word_length['mean']:.2f} / {word_length['longest']:,}"],
        ["words seen once, in 100 running words", 100 * statistics["words_seen_once"] / statistics["words"]],
    ]
    return Section(
        "Size", "The last row estimates the percentage of unknown words in more text of this kind.", rows=rows
    )


def build_corpus_sections(
    statistics: CorpusStatistics, mistakes: Sequence[MistakeRecord] | None = None, max_error_count: int | None = None
) -> Iterator[Section]:
    yield build_size_section(statistics)
    if mistakes is not None:
        annotation_errors = [mistake for mistake in mistakes if mistake["kind"] != SPELLING]
        yield build_mistake_section(annotation_errors[:max_error_count])
        if spelling_variants := [mistake for mistake in mistakes if mistake["kind"] == SPELLING]:
            yield build_spelling_section(spelling_variants)
    if statistics["test"]:
        yield from build_overlap_sections(statistics["test"])
    yield from build_distribution_sections({"this corpus": statistics})
    yield Section(
        "Weighted word length",
        "L(k) is the number of characters, for each running word, that lie in words of k characters or more. A tagging"
        f" scheme suffices if the words in which its tags repeat hold under {MAX_LONG_WORD_SHARE:.0%} of the"
        f" characters, which suggests {statistics['suggested_tag_set']} tags.",
        [f"L({k})" for k in WEIGHTED_LENGTHS],
        [[f"{value:.4f}" for value in statistics["weighted_length"]]],
    )
    if statistics["tags"]:
        yield from build_tag_sections(statistics["tags"])
    yield from build_position_sections(statistics["positions"])
