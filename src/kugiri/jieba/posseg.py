"""Words with jieba's part-of-speech flags: those of its dictionary, or else converted from Kugiri's tags."""

import re
from bisect import bisect_right
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, cast

import kugiri.jieba
from kugiri.jieba.dictionary import Text
from kugiri.jieba.tokenizer import Tokenizer
from kugiri.text.doc import Doc
from kugiri.text.normalization import HAN

FLAG_BY_ENTITY = {"PER": "nr", "LOC": "ns", "ORG": "nt"}
FLAG_BY_POS = {
    "ADJ": "a", "ADP": "p", "ADV": "d", "AUX": "v", "CCONJ": "c", "DET": "r", "INTJ": "e", "NUM": "m", "PRON": "r",
    "PROPN": "nz", "SCONJ": "c", "VERB": "v",
}  # fmt: skip
NUMBER = re.compile(r"[0-9][0-9.,%]*")
ALPHANUMERIC = re.compile("[a-zA-Z0-9]")


@dataclass(slots=True, order=True, repr=False)
class pair:
    """A `word` with its part-of-speech `flag`. It unpacks as those two."""

    word: str
    flag: str

    def __iter__(self) -> Iterator[str]:
        return iter((self.word, self.flag))

    def __hash__(self) -> int:
        return hash(self.word)

    def __str__(self) -> str:
        return f"{self.word}/{self.flag}"

    def __repr__(self) -> str:
        return f"pair({self.word!r}, {self.flag!r})"

    def encode(self, arg: str) -> bytes:
        return str(self).encode(arg)


def classify_non_han(word: str) -> str:
    if NUMBER.fullmatch(word):
        return "m"
    return "eng" if ALPHANUMERIC.search(word) else "x"


def convert_token_tag(doc: Doc, offset: int) -> str:
    """The flag that corresponds to the analysis of the token at the character `offset`."""
    token = doc[bisect_right(doc.token_offset_view[::2], offset) - 1]
    # Reading `entity` runs the entity recognizer, so only a proper noun pays for it.
    if token.pos == "PROPN" and (flag := FLAG_BY_ENTITY.get((token.entity or "")[2:])):
        return flag
    return FLAG_BY_POS.get(token.pos, "n")


class POSTokenizer:
    """The counterpart of `jieba.posseg.POSTokenizer`.

    Args:
        tokenizer: The tokenizer that segments, with its user words. By default a new one.
    """

    def __init__(self, tokenizer: Tokenizer | None = None) -> None:
        self.tokenizer = tokenizer or Tokenizer()

    def __getattr__(self, name: str) -> Any:
        """`add_word` and the like are the tokenizer's."""
        return getattr(object.__getattribute__(self, "tokenizer"), name)

    @property
    def word_tag_tab(self) -> Mapping[str, str]:
        """The flag of each user word and each word of the dictionary."""
        return ChainMap(self.tokenizer.user_word_tag_tab, self.tokenizer.flags)

    def predict_flags(self, words: list[str]) -> list[str]:
        """The flag of each word: from the user words, the dictionary, its script, or else Kugiri's tagger."""
        flags = list(map(self.tokenizer.flags.get, words))
        if user_flags := self.tokenizer.user_word_tag_tab:
            flags = list(map(user_flags.get, words, flags))
        if None in flags:
            doc = None
            offset = 0
            for index, word in enumerate(words):
                if flags[index] is None:
                    if HAN.search(word):
                        if doc is None:
                            doc = self.tokenizer.nlp("".join(words))
                        flags[index] = convert_token_tag(doc, offset)
                    else:
                        flags[index] = classify_non_han(word)
                offset += len(word)
        return cast(list[str], flags)

    def lcut(self, sentence: Text, HMM: bool = True, use_paddle: bool = False) -> list[pair]:
        """The words of `sentence`, each with its flag."""
        words = self.tokenizer.lcut(sentence)
        return list(map(pair, words, self.predict_flags(words)))

    def cut(self, sentence: Text, HMM: bool = True, use_paddle: bool = False) -> Iterator[pair]:
        """`lcut` as a generator."""
        yield from self.lcut(sentence)


dt = POSTokenizer(kugiri.jieba.dt)
cut = dt.cut
lcut = dt.lcut
initialize = kugiri.jieba.initialize
