"""Keywords by TF-IDF and by TextRank, as jieba defines them."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any, ClassVar

from kugiri.errors import FormatError
from kugiri.jieba import posseg, tables
from kugiri.jieba.dictionary import Text, merge_known_words
from kugiri.jieba.posseg import pair
from kugiri.util import files
from kugiri.util.concurrency import cached_property
from kugiri.util.files import FilePath

# TextRank's parameters.
DAMPING = 0.85
ITERATION_COUNT = 10


class KeywordExtractor:
    STOP_WORDS: ClassVar[set[str]] = set(
        "the of is and to in that we for an are by be as on with can if from which you it this then at have all"
        " not one has or".split()
    )

    def __init__(self) -> None:
        self.stop_words = set(self.STOP_WORDS)
        self.postokenizer = posseg.dt
        self.tokenizer = posseg.dt.tokenizer

    def set_stop_words(self, stop_words_path: FilePath) -> None:
        self.stop_words.update(map(str.strip, files.read_lines(stop_words_path, language="zh")))

    def find_candidates(self, sentence: Text, allowed_flags: Collection[str] | None, with_flag: bool) -> list[Any]:
        """For each term of `sentence`: the term or its `pair`, or None if it cannot be a keyword."""
        # jieba's frequencies are for its dictionary words, such as 清华大学, so the model's words are merged.
        terms = merge_known_words(self.tokenizer.lcut(sentence), self.tokenizer.FREQ.get, self.tokenizer.prefixes)
        candidates = [term if len(term.strip()) > 1 and term.lower() not in self.stop_words else None for term in terms]
        if not allowed_flags:
            return candidates
        allowed_flags = frozenset(allowed_flags)
        selected: list[Any] = []
        for term, flag in zip(candidates, self.postokenizer.predict_flags(terms), strict=True):
            if term is None or flag not in allowed_flags:
                selected.append(None)
            else:
                selected.append(pair(term, flag) if with_flag else term)
        return selected


def select_top_keywords(weights: Mapping[Any, float], count: int | None, with_weight: bool) -> list[Any]:
    ranked = sorted(weights.items(), key=lambda item: -item[1])[: count or None]
    return ranked if with_weight else [keyword for keyword, _ in ranked]


class TFIDF(KeywordExtractor):
    def __init__(self, idf_path: FilePath | None = None) -> None:
        super().__init__()
        if idf_path:
            self.set_idf_path(idf_path)

    @cached_property
    def idf_freq(self) -> dict[str, float]:
        return tables.load_idf()

    @cached_property
    def median_idf(self) -> float:
        return statistics.median_high(self.idf_freq.values())

    def set_idf_path(self, idf_path: FilePath) -> None:
        """Use the inverse document frequencies in the file `idf_path`, which has a word and a number on each line."""
        name = files.get_display_name(idf_path)
        idf = {}
        for line_number, line in enumerate(files.read_lines(idf_path, language="zh"), 1):
            if line.strip():
                try:
                    word, value = line.strip().rsplit(None, 1)
                    idf[word] = float(value)
                except ValueError:
                    message = f"expected a word and then a number, not {line[:40]!r}"
                    raise FormatError(message).with_location(name, line_number) from None
        if not idf:
            raise FormatError(f"{name} holds no words")
        self.idf_freq = idf
        self.median_idf = statistics.median_high(idf.values())

    def extract_tags(
        self,
        sentence: Text,
        topK: int | None = 20,
        withWeight: bool = False,
        allowPOS: Collection[str] | None = (),
        withFlag: bool = False,
    ) -> list[Any]:
        """The keywords of a text by TF-IDF, the highest ranked first.

        Args:
            sentence: The text.
            topK: The number of keywords, or None for all.
            withWeight: Whether each result is a pair of a keyword and its weight.
            allowPOS: The flags that a keyword may have. If it is empty, any.
            withFlag: With `allowPOS`, whether each keyword is a `pair` with its flag.
        """
        counts = Counter(filter(None, self.find_candidates(sentence, allowPOS, withFlag)))
        get_idf = self.idf_freq.get
        total = counts.total()
        weights = {
            keyword: count * get_idf(getattr(keyword, "word", keyword), self.median_idf) / total
            for keyword, count in counts.items()
        }
        return select_top_keywords(weights, topK, withWeight)


class TextRank(KeywordExtractor):
    span = 5  # The size of the co-occurrence window, in terms.

    def textrank(
        self,
        sentence: Text,
        topK: int | None = 20,
        withWeight: bool = False,
        allowPOS: Collection[str] | None = ("ns", "n", "vn", "v"),
        withFlag: bool = False,
    ) -> list[Any]:
        """The keywords of a text by TextRank, the highest ranked first.

        Args:
            sentence: The text.
            topK: The number of keywords, or None for all.
            withWeight: Whether each result is a pair of a keyword and its weight.
            allowPOS: The flags that a keyword may have. If it is empty, any.
            withFlag: With `allowPOS`, whether each keyword is a `pair` with its flag.
        """
        candidates = self.find_candidates(sentence, allowPOS, withFlag)
        cooccurrences = defaultdict[Any, Counter[Any]](Counter)
        for index, keyword in enumerate(candidates):
            if keyword:
                for neighbor in filter(None, candidates[index + 1 : index + self.span]):
                    cooccurrences[keyword][neighbor] += 1
                    cooccurrences[neighbor][keyword] += 1
        totals = {keyword: neighbors.total() for keyword, neighbors in cooccurrences.items()}
        ranks = dict.fromkeys(cooccurrences, 1 / max(len(cooccurrences), 1))
        keywords = sorted(cooccurrences)
        for _ in range(ITERATION_COUNT):
            for keyword in keywords:
                neighbors = cooccurrences[keyword].items()
                inflow = sum(count / totals[neighbor] * ranks[neighbor] for neighbor, count in neighbors)
                ranks[keyword] = 1 - DAMPING + DAMPING * inflow
        # This is jieba's normalization.
        lower = min(ranks.values(), default=0) / 10
        upper = max(ranks.values(), default=1)
        weights = {keyword: (rank - lower) / (upper - lower) for keyword, rank in ranks.items()}
        return select_top_keywords(weights, topK, withWeight)

    extract_tags = textrank


default_tfidf = TFIDF()
default_textrank = TextRank()
extract_tags = tfidf = default_tfidf.extract_tags
set_idf_path = default_tfidf.set_idf_path
textrank = default_textrank.textrank


def set_stop_words(stop_words_path: FilePath) -> None:
    """Add the stop words in the file `stop_words_path`, one on each line, to both default extractors."""
    default_tfidf.set_stop_words(stop_words_path)
    default_textrank.set_stop_words(stop_words_path)
