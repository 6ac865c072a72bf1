"""`Lexicon`: a word list in memory."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from kugiri.errors import FormatError
from kugiri.text.constants import MAX_USER_WORD_LENGTH

UPOS_TAGS = (
    "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM",
    "PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X",
)  # fmt: skip


class Entry(NamedTuple):
    """An entry of a word list. A field that the list does not give is None.

    Attributes:
        word: The surface form.
        frequency: The word's count.
        pos: Its part-of-speech tag.
        lemma: Its dictionary form.
        reading: Its reading.
    """

    word: str
    frequency: int | None = None
    pos: str | None = None
    lemma: str | None = None
    reading: str | None = None


def validate_word(word: str) -> str:
    """Return `word` without surrounding white space. Raise `FormatError` if it is empty, too long or multi-line."""
    if not isinstance(word, str):
        raise TypeError(f"a word must be a str, not {type(word).__name__}")
    word = word.strip()
    if not word:
        raise FormatError("a word cannot be empty or only white space")
    if len(word) > MAX_USER_WORD_LENGTH:
        raise FormatError(f"a word has at most {MAX_USER_WORD_LENGTH} characters, and {word[:12]}… has {len(word):,}")
    if "\n" in word or "\r" in word:
        raise FormatError(f"a word cannot hold a line end, as {word!r} does")
    return word


class Lexicon(Mapping[str, Entry]):
    """A read-only mapping from each word to its `Entry`, in insertion order.

    Args:
        entries: Entries or plain words. A later entry for the same word takes precedence, unless its frequency is
            lower.

    Raises:
        FormatError: A plain word is empty, too long, or contains a line end.
    """

    def __init__(self, entries: Iterable[Entry | str] = ()) -> None:
        # Existing pickles contain these attribute names.
        self._entries: dict[str, Entry] = {}
        self._senses: dict[str, list[Entry]] = {}  # All entries of each word that has several.
        for item in entries:
            entry = Entry(validate_word(item)) if isinstance(item, str) else item
            previous = self._entries.get(entry.word)
            if previous is not None:
                self._senses.setdefault(entry.word, [previous]).append(entry)
                if (
                    entry.frequency is not None
                    and previous.frequency is not None
                    and entry.frequency < previous.frequency
                ):
                    continue
            self._entries[entry.word] = entry

    def __getitem__(self, word: str) -> Entry:
        return self._entries[word]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def get_homographs(self, word: str) -> list[Entry]:
        """Return all entries for `word`, by descending frequency."""
        return sorted(self._senses.get(word, [self[word]]), key=lambda entry: entry.frequency or 0)[::-1]

    def get_entries(self) -> Iterable[Entry]:
        """Return the same as `values`, without a lookup for each word."""
        return self._entries.values()
