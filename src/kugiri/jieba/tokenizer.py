"""`Tokenizer`: jieba's modes and user dictionary. Its public methods and parameters keep jieba's names."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from kugiri.analyzer import Analyzer, load
from kugiri.errors import FormatError
from kugiri.jieba import tables
from kugiri.jieba.dictionary import Text, collect_prefixes, decode_text, merge_known_words, read_entries
from kugiri.pipeline.segmenter.search_mode import find_short_subwords
from kugiri.text.lexicon import Entry, validate_word
from kugiri.util.concurrency import cached_property
from kugiri.util.files import FilePath

# Full mode looks for words in the runs that group 1 matches, and yields any other match whole.
FULL_MODE_RUN = re.compile(r"([\u4e00-\u9fd5a-zA-Z0-9+#&._%-]+)|\r\n|\s|[^\s\u4e00-\u9fd5a-zA-Z0-9+#&._%-]+")
ALPHANUMERIC_RUN = re.compile("[a-zA-Z0-9]+")
# Cached properties that are rebuilt after unpickling.
UNPICKLED_ATTRIBUTES = ("FREQ", "flags", "prefixes", "segment_text")


class Tokenizer:
    """The counterpart of `jieba.Tokenizer`. The parameters `HMM` and `use_paddle` are accepted, and have no effect.

    Args:
        dictionary: A dictionary file in place of jieba's own, as for `set_dictionary`.
    """

    # jieba's cache settings. There is no cache.
    tmp_dir = None
    cache_file = None

    def __init__(self, dictionary: FilePath | None = None) -> None:
        # Pickles store these attributes, `nlp` and `own_entries` by name.
        self.dictionary = dictionary
        self.user_word_tag_tab: dict[str, str] = {}
        self.user_counts: dict[str, int] = {}
        self.splits: dict[str, list[str]] = {}  # The parts of each deleted word.
        self.joins: set[str] = set()  # Added words that are formed by merging the model's words.
        self.join_prefixes: set[str] = set()

    @cached_property
    def nlp(self) -> Analyzer:
        """The analyzer that segments."""
        return load("zh")

    @cached_property
    def segment_text(self) -> Callable[[str], list[str]]:
        return self.nlp.cut_keeping_space

    @cached_property
    def own_entries(self) -> list[Entry]:
        """The entries of `dictionary`."""
        return list(read_entries(self.dictionary)) if self.dictionary else []

    @cached_property
    def FREQ(self) -> dict[str, int]:
        """The count of each word of the dictionary and each user word."""
        if not self.dictionary:
            return tables.load_counts() | self.user_counts
        return {entry.word: entry.frequency or 1 for entry in self.own_entries} | self.user_counts

    @cached_property
    def flags(self) -> dict[str, str]:
        """The part-of-speech flag of each word of the dictionary."""
        if not self.dictionary:
            return tables.load_flags()
        return {entry.word: entry.pos for entry in self.own_entries if entry.pos}

    @cached_property
    def prefixes(self) -> set[str]:
        return collect_prefixes(self.FREQ)

    @cached_property
    def total(self) -> int:
        """The sum of all counts."""
        return sum(self.FREQ.values())

    @property
    def initialized(self) -> bool:
        """Whether the model is loaded."""
        return "nlp" in vars(self)

    @initialized.setter
    def initialized(self, _: bool) -> None:
        """Programs clear it to have jieba reload its dictionary. `set_dictionary` takes effect without that."""

    def initialize(self, dictionary: FilePath | None = None) -> None:
        """Load the model now, and not on first use. `dictionary` is as for `set_dictionary`."""
        if dictionary:
            self.set_dictionary(dictionary)
        self.nlp.cut("")

    check_initialized = initialize

    def set_dictionary(self, dictionary_path: FilePath) -> None:
        """Use the file `dictionary_path` for full mode, search mode and flags. The default mode is not affected."""
        self.own_entries = list(read_entries(dictionary_path))
        self.dictionary = dictionary_path
        for name in ("FREQ", "flags", "prefixes", "total"):
            vars(self).pop(name, None)

    def lcut(self, sentence: Text, cut_all: bool = False, HMM: bool = True, use_paddle: bool = False) -> list[str]:
        """The words of `sentence`, white space included. With `cut_all`, every dictionary word that occurs in it."""
        if cut_all:
            return list(self.find_all_words(decode_text(sentence)))
        words = self.segment_text(sentence if type(sentence) is str else decode_text(sentence))
        if self.joins:
            words = merge_known_words(words, self.joins.__contains__, self.join_prefixes)
        if self.splits:
            words = [part for word in words for part in self.splits.get(word) or (word,)]
        return words

    def cut(self, sentence: Text, cut_all: bool = False, HMM: bool = True, use_paddle: bool = False) -> Iterator[str]:
        """`lcut` as a generator."""
        yield from self.lcut(sentence, cut_all)

    def find_all_words(self, text: str) -> Iterator[str]:
        """Full mode: each dictionary word wherever it occurs, and the text that none of them covers."""
        counts = self.FREQ
        prefixes = self.prefixes
        for match in FULL_MODE_RUN.finditer(text):
            run = match[1]
            if not run:
                yield match[0]
                continue
            covered_end = 0
            for start, char in enumerate(run):
                for end in range(start + 2, len(run) + 1):
                    word = run[start:end]
                    if counts.get(word):
                        covered_end = max(covered_end, end)
                        yield word
                    if word not in prefixes:
                        break
                if covered_end <= start:
                    alphanumeric = ALPHANUMERIC_RUN.match(run, start)
                    word = alphanumeric[0] if alphanumeric else char
                    covered_end = start + len(word)
                    yield word

    def tokenize(
        self, unicode_sentence: str, mode: str = "default", HMM: bool = True
    ) -> Iterator[tuple[str, int, int]]:
        """Each word of `unicode_sentence` with its start and end offset. `mode` is "default" or "search"."""
        if not isinstance(unicode_sentence, str):
            raise ValueError(f"unicode_sentence must be str, not {type(unicode_sentence).__name__}")
        offset = 0
        for word in self.lcut(unicode_sentence):
            if mode != "default" and len(word) > 2:
                for start, end in find_short_subwords(word, self.FREQ.get):
                    yield word[start:end], offset + start, offset + end
            yield word, offset, offset + len(word)
            offset += len(word)

    def lcut_for_search(self, sentence: Text, HMM: bool = True) -> list[str]:
        """The words of `sentence`, each preceded by the dictionary words of two and three characters within it."""
        terms: list[str] = []
        get_count = self.FREQ.get
        for word in self.lcut(sentence):
            if len(word) > 2:
                terms += [word[start:end] for start, end in find_short_subwords(word, get_count)]
            terms.append(word)
        return terms

    def cut_for_search(self, sentence: Text, HMM: bool = True) -> Iterator[str]:
        """`lcut_for_search` as a generator."""
        yield from self.lcut_for_search(sentence)

    def add_entries(self, entries: list[Entry]) -> None:
        """Add user words, or delete those whose count is 0.

        A new word is one token wherever it occurs. That would let a common word break others, as 台中 would break
        舞台中央, so a word of jieba's own dictionary is only formed by merging whole words of the model.
        """
        # Validated before any table changes, so that a bad word has no effect. jieba accepts blank words.
        entries = [entry._replace(word=validate_word(entry.word)) for entry in entries if str(entry.word).strip()]
        for entry in entries:
            count = (self.FREQ.get(entry.word) or 1) if entry.frequency is None else entry.frequency
            self.FREQ[entry.word] = self.user_counts[entry.word] = count
            self.splits.pop(entry.word, None)
            if entry.pos:
                self.user_word_tag_tab[entry.word] = entry.pos
        words = {entry.word for entry in entries if len(entry.word) > 1}
        deleted = {word for word in words if not self.FREQ[word]}
        common = {word for word in words - deleted if word in tables.load_counts()}
        if deleted and not deleted.isdisjoint(self.nlp.get_segmenter_component().user_words):
            self.nlp = self.nlp.without_words(deleted)
            vars(self).pop("segment_text", None)
        self.nlp.add_words(words - deleted - common)
        self.joins -= deleted
        self.joins |= common
        self.join_prefixes |= collect_prefixes(common)
        self.splits |= {word: self.split_word(word) for word in deleted}
        if "prefixes" in vars(self):
            self.prefixes.update(collect_prefixes(words))

    def split_word(self, word: str) -> list[str]:
        """Split `word` as the model does or, if the model keeps it whole, at its most probable boundary."""
        parts = self.nlp.cut_keeping_space(word)
        if len(parts) > 1:
            return list(parts)
        probabilities = self.nlp(word).gap_probabilities
        boundary = max(range(1, len(word)), key=lambda offset: probabilities[offset] or 0)
        return [word[:boundary], word[boundary:]]

    def add_word(self, word: Text, freq: int | str | None = None, tag: str | None = None) -> None:
        """Add `word` with the count `freq` and the flag `tag`. A count of 0 deletes it."""
        self.add_entries([Entry(decode_text(word), None if freq is None else int(freq), tag)])

    def del_word(self, word: Text) -> None:
        """Stop `word` from being one token."""
        self.add_word(word, 0)

    def load_userdict(self, f: FilePath | Iterable[Text]) -> None:
        """Add the words of `f`: a path or an open file with lines of `word [count] [flag]`."""
        self.add_entries(list(read_entries(f)))

    def suggest_freq(self, segment: Text | Iterable[Text], tune: bool = False) -> int:
        """The count that jieba would need to keep the string `segment` whole, or to split it as the tuple `segment` is.

        With `tune`, it is segmented in that way from now on.
        """
        if isinstance(segment, str | bytes):
            is_merge, parts = True, self.lcut(segment)
        else:
            is_merge, parts = False, list(map(decode_text, segment))
        word = "".join(parts)
        if not word:
            raise FormatError("segment cannot be empty")
        expected_count = int(self.total * math.prod(self.FREQ.get(part, 1) / self.total for part in parts))
        if is_merge:
            count = max(expected_count + 1, self.FREQ.get(word, 1))
            if tune:
                self.add_word(word, count)
            return count
        count = min(expected_count, self.FREQ.get(word, 0))
        if tune:
            self.del_word(word)
            self.splits[word] = [part for part in parts if part]
        return count

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in UNPICKLED_ATTRIBUTES}

    def __repr__(self) -> str:
        return f"<Tokenizer dictionary={self.dictionary!r}>"
