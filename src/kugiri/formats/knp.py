"""KNP, the format of the Kyoto corpora. Its tree of phrases is converted to a tree of words. Input only."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from kugiri.errors import FormatError
from kugiri.formats.base import CorpusFormat, LineReader, NumberedLine, drop_empty_columns
from kugiri.formats.iob import fill_outside_tags
from kugiri.text.attribute_validation import check_heads
from kugiri.text.constants import ROOT
from kugiri.text.doc import Doc
from kugiri.text.kana import to_katakana
from kugiri.text.views import Link

PHRASE_ROW = re.compile(r"([*+]) (?:\d+ )?(-?\d{1,9})[DPAI](?: (.*))?")
# What follows the surface, the reading and the lemma: the class, the subclass and the conjugation, each with its id.
MORPHEME_TAGS = re.compile(r" (?=([^\x00-\x7f]\S*+) \d++ (\S++) \d++ \S++ \d++ \S++ \d++(?: |$))")
UNESCAPED_SPACE = re.compile(r"(?<!\\) ")
ESCAPES = {"\\␣": " ", "\\ ": " ", "\\t": "\t"}
ESCAPE = re.compile(r"\\[␣ t]")
RELATION_FEATURE = re.compile(
    r'<rel type="(?:判)?([^"≒]+)≒?"(?: mode="[^"]*")? target="[^"]*" sid="([^"]*)" id="(\d{1,9})"'
)
ENTITY_FEATURE = re.compile("<NE:([A-Z]+):([^>]{1,1000})>")
CASE_ROLE = re.compile("(?!ノ|トイウ)[ァ-ヶ]+２?|時間")
PARTICLE_RELATIONS = {"が": "nsubj", "は": "nsubj", "を": "obj"}
MODIFIER_RELATIONS = {"ADV": "advmod", "DET": "det", "CCONJ": "cc", "INTJ": "discourse"}
# Looked up by JUMAN's subclass, or else by its class.
UPOS_BY_CLASS = {
    name: pos
    for pos, names in {
        "NOUN": "名詞 接頭辞 接尾辞",
        "PROPN": "固有名詞 人名 地名 組織名",
        "NUM": "数詞",
        "VERB": "動詞",
        "ADJ": "形容詞",
        "ADV": "副詞 副詞形態指示詞",
        "PRON": "名詞形態指示詞",
        "DET": "連体詞 連体詞形態指示詞",
        "AUX": "助動詞 判定詞 動詞性接尾辞 形容詞性述語接尾辞 形容詞性名詞接尾辞",
        "ADP": "助詞",
        "PART": "終助詞",
        "CCONJ": "接続詞",
        "INTJ": "感動詞",
        "PUNCT": "特殊",
        "SYM": "記号",
    }.items()
    for name in names.split()
}
FUNCTION_WORD_RELATIONS = {"AUX": "aux", "ADP": "case", "PART": "mark", "PUNCT": "punct"}
# Light verbs and nominalizers, which are not the head of their phrase.
LIGHT_LEMMAS = ("する", "できる", "出来る", "の", "ん")


class Morpheme(NamedTuple):
    surface: str
    reading: str
    lemma: str
    word_class: str
    subclass: str


def split_spellings(text: str) -> list[str] | None:
    """Split `text` into surface, reading and lemma. If they contain unescaped spaces, all three are equal."""
    if len(text) < 12 and " " in text and not text.strip("\\ ") and text != "\\ \\ \\":
        return [" "] * 3
    third = text[: len(text) // 3]
    for cells in (text.split(" "), UNESCAPED_SPACE.split(text), [third] * 3):
        if len(cells) == 3 and all(cells) and " ".join(cells) == text:
            return [ESCAPE.sub(lambda match: ESCAPES[match[0]], cell) if "\\" in cell else cell for cell in cells]
    return None


def parse_morpheme(row: str) -> Morpheme | None:
    # Among spellings such as "図 1", the pattern of the tags may also match early.
    for tags in islice(MORPHEME_TAGS.finditer(row), 8):
        spellings = split_spellings(row[: tags.start()])
        if spellings:
            return Morpheme._make([*spellings, *tags.groups()])
    return None


@dataclass
class Phrase:
    """A bunsetsu or a basic phrase. `head` is the index of another phrase, or -1 for the root."""

    line_number: int
    head: int
    features: str
    word_indices: list[int] = field(default_factory=list)


class KnpSentence:
    """The rows of one sentence. `phrases` are its basic phrases ("+"), or its bunsetsu ("*") if there are none."""

    def __init__(self, rows: list[NumberedLine], lines: LineReader) -> None:
        self.id = ""
        self.text = ""
        self.words: list[str] = []
        self.line_numbers: list[int] = []
        self.columns: dict[str, list[Any]] = {name: [] for name in ("reading", "lemma", "pos", "tag", "entity")}
        self.phrases_by_level: dict[str, list[Phrase]] = {"+": [], "*": []}
        for line_number, row in rows:
            lines.line_number = line_number
            self.add_row(row, line_number)
        self.phrases = self.phrases_by_level["+"] or self.phrases_by_level["*"]

    def add_row(self, row: str, line_number: int) -> None:
        phrase_match = PHRASE_ROW.fullmatch(row)
        if phrase_match:
            level, head, features = phrase_match.groups("")
            self.phrases_by_level[level].append(Phrase(line_number, int(head), features))
            return
        if row.startswith("@ ") and self.words and parse_morpheme(row[2:]):
            return  # An alternative analysis of the previous word.
        morpheme = None if row.startswith("# S-ID:") else parse_morpheme(row)
        if morpheme:
            self.add_morpheme(morpheme, line_number)
        elif row.startswith("#"):
            self.id = row.partition("S-ID:")[2].partition(" ")[0] or self.id
        else:
            raise FormatError(f"a KNP word has 11 cells between spaces; this row has {len(row.split(' '))}")

    def add_morpheme(self, morpheme: Morpheme, line_number: int) -> None:
        """Append `morpheme` to the text, and unless it is white space, to the words."""
        surface, reading, lemma, word_class, subclass = morpheme
        self.text += surface
        if not surface.strip():
            return
        for phrases in self.phrases_by_level.values():
            if phrases:
                phrases[-1].word_indices.append(len(self.words))
        self.words.append(surface.strip())
        self.line_numbers.append(line_number)
        first_reading = reading if "/" in surface else reading.partition("/")[0]
        self.columns["reading"].append(to_katakana(first_reading).strip() or None)
        self.columns["lemma"].append(surface if lemma == "*" else lemma)
        self.columns["pos"].append(UPOS_BY_CLASS.get(subclass) or UPOS_BY_CLASS.get(word_class, "X"))
        self.columns["tag"].append(f"{word_class}-{subclass}".removesuffix("-*"))
        self.columns["entity"].append(None)

    def add_entities(self) -> None:
        """Tag the entities in the phrases' features. Each one ends in the phrase that lists it."""
        for phrase in self.phrases:
            for label, text in ENTITY_FEATURE.findall(phrase.features):
                if label != "OPTIONAL":
                    for last_index in phrase.word_indices:
                        self.tag_entity(label, "".join(text.split()), last_index)

    def tag_entity(self, label: str, text: str, last_index: int) -> None:
        """Tag the words that end with word `last_index`, if they spell `text` and are still untagged."""
        tags = self.columns["entity"]
        start = last_index
        surface = self.words[last_index]
        while start and len(surface) < len(text):
            start -= 1
            surface = self.words[start] + surface
        if surface == text and not any(tags[start : last_index + 1]):
            tags[start : last_index + 1] = [f"B-{label}"] + [f"I-{label}"] * (last_index - start)

    def find_head_word(self, phrase: Phrase) -> int:
        """Return the index of the last content word of `phrase`, or of the one before a light verb or nominalizer."""
        pos = self.columns["pos"]
        content_indices = [index for index in phrase.word_indices if pos[index] not in FUNCTION_WORD_RELATIONS]
        if not content_indices:
            return phrase.word_indices[0]
        if len(content_indices) > 1 and self.columns["lemma"][content_indices[-1]] in LIGHT_LEMMAS:
            return content_indices[-2]
        return content_indices[-1]

    def is_verbal(self, phrase: Phrase) -> bool:
        return any(self.columns["pos"][index] in ("VERB", "ADJ", "AUX") for index in phrase.word_indices)

    def infer_relation(self, phrase: Phrase, head_word: int) -> str:
        """Return the relation that the Japanese UD treebanks usually give `phrase`. KNP has no relation labels."""
        pos = self.columns["pos"]
        parent = self.phrases[phrase.head]
        particles = [self.words[index] for index in phrase.word_indices if index > head_word and pos[index] == "ADP"]
        modifies_verb = self.is_verbal(parent) and particles[-1:] != ["の"]
        if pos[head_word] in MODIFIER_RELATIONS:
            return MODIFIER_RELATIONS[pos[head_word]]
        if self.is_verbal(phrase):
            return "advcl" if modifies_verb else "acl"
        if head_word == phrase.word_indices[-1] and parent.word_indices[:1] == [head_word + 1]:
            return "compound"
        return PARTICLE_RELATIONS.get("".join(particles), "obl") if modifies_verb or particles == ["は"] else "nmod"

    def check_phrase_heads(self, lines: LineReader) -> None:
        phrase_texts = []
        for phrase in self.phrases:
            lines.line_number = phrase.line_number
            if not -1 <= phrase.head < len(self.phrases):
                raise FormatError(f"the head {phrase.head} is not a number from -1 to {len(self.phrases) - 1}")
            phrase_texts.append("".join(self.words[index] for index in phrase.word_indices))
        with lines.locate_token_errors([phrase.line_number for phrase in self.phrases]):
            check_heads([phrase.head for phrase in self.phrases], phrase_texts)

    def add_dependencies(self, head_words: list[int | None]) -> None:
        """Convert the tree of phrases to a tree of words. `head_words` has the head word of each phrase."""
        pos = self.columns["pos"]
        heads: list[int | None] = [None] * len(self.words)
        relations: list[str | None] = [None] * len(self.words)
        for phrase, head_word in zip(self.phrases, head_words, strict=True):
            if head_word is None:
                continue
            for index in phrase.word_indices:
                is_compound = index < head_word and pos[index] != "PUNCT"
                heads[index] = head_word
                relations[index] = "compound" if is_compound else FUNCTION_WORD_RELATIONS.get(pos[index], "aux")
            heads[head_word] = ROOT if phrase.head < 0 else head_words[phrase.head]
            relations[head_word] = "root" if phrase.head < 0 else self.infer_relation(phrase, head_word)
        self.columns["head"] = heads
        self.columns["dep"] = relations

    def add_arguments(self, head_words: list[int | None]) -> None:
        """Add the intra-sentential arguments of verbs, adjectives, and nouns that have a copula or are the root."""
        offsets = Doc.from_words(self.words, text=self.text).offsets
        subtree_starts = list(range(len(self.phrases)))
        for index, phrase in enumerate(self.phrases):
            if phrase.head > index:
                subtree_starts[phrase.head] = min(subtree_starts[phrase.head], subtree_starts[index])
        column: list[Any] = [None] * len(self.words)
        for index, (phrase, predicate) in enumerate(zip(self.phrases, head_words, strict=True)):
            links = set()
            for role, sentence_id, target_id in RELATION_FEATURE.findall(phrase.features):
                target = int(target_id)
                head = head_words[target] if target < len(head_words) else None
                if head is None or sentence_id != self.id or target == index or not CASE_ROLE.fullmatch(role):
                    continue
                # If the predicate modifies its argument, as in a relative clause, the argument begins after it.
                start = index + 1 if subtree_starts[target] <= index < target else subtree_starts[target]
                parts = self.phrases[start : target + 1]
                first_word = next(part.word_indices[0] for part in parts if part.word_indices)
                links.add(Link(role, offsets[first_word][0], offsets[head][1], offsets[head][0]))
            if predicate is not None and (self.is_verbal(phrase) or (links and phrase.head < 0)):
                column[predicate] = sorted(links, key=lambda link: (link.head, link.role))
        self.columns["arguments"] = column

    def build_doc(self, lines: LineReader) -> Doc:
        self.add_entities()
        self.check_phrase_heads(lines)
        head_words = [self.find_head_word(phrase) if phrase.word_indices else None for phrase in self.phrases]
        self.add_dependencies(head_words)
        if any("<rel " in phrase.features for phrase in self.phrases):
            self.add_arguments(head_words)
        meta = {"comments": [f"# sent_id = {self.id}"] if self.id else []}
        with lines.locate_token_errors(self.line_numbers):
            doc = Doc.from_words(
                self.words, drop_empty_columns(self.columns), text=self.text, meta=meta, one_sentence=True
            )
        doc.line_numbers = self.line_numbers
        return doc


def parse_sentences(lines: LineReader) -> Iterator[Doc]:
    rows: list[NumberedLine] = []
    for line in lines.iter_nonblank():
        if line.strip() != "EOS":
            rows.append((lines.line_number, line.rstrip(" \t")))
            continue
        sentence = KnpSentence(rows, lines)
        rows = []
        if sentence.words:
            yield sentence.build_doc(lines)
    if rows and KnpSentence(rows, lines).words:
        raise FormatError("the last sentence has no EOS; is the file truncated?")


def read_docs(lines: LineReader) -> Iterator[Doc]:
    return fill_outside_tags(parse_sentences(lines), lines)


KNP = CorpusFormat(read=read_docs, write=None)
