"""The features of a candidate edit: cheap ones from its characters, and costly ones from analyzing its context."""

from bisect import bisect_left, bisect_right
from functools import lru_cache
from typing import NamedTuple

from kugiri.analyzer import Analyzer
from kugiri.lm.scorer import SentenceScorer
from kugiri.text.doc import Doc
from kugiri.text.normalization import HAN
from kugiri.util.hashing import hash_string

# Stored templates refer to these names and hash them, so the strings must not change.
PREFILTER_FEATURE_NAMES = (
    "kind",  # the kind of edit, and the length of the replaced text
    "gain",  # the gain under the adapted character model
    "rough_gain",  # the same, in wider bins
    "plain",  # the gain under the unadapted model, minus the adapted gain
    "score",  # the mean character score after the edit
    "before",  # the matched n-gram lengths in the right context, before the edit
    "after",  # the same, after the edit
    "rank",  # the candidate's rank among overlapping ones
    "old",  # the replaced text
    "new",  # the replacement
    "left",  # the preceding character
    "right",  # the following character
    "scripts",  # the scripts of those four
    "inside",  # the enclosing quotation marks and brackets
)
FEATURE_NAMES = (
    *PREFILTER_FEATURE_NAMES,
    "grammar",  # the gain under the grammar model
    "rough_grammar",  # the same, in wider bins
    "grammar_score",  # the mean token score under the grammar model, after the edit
    "words",  # the gain under the word model
    "rough_words",  # the same, in wider bins
    "fluency",  # the mean token score under the word model, after the edit
    "tokens",  # the change in the number of tokens
    "aligned",  # whether the ends of the edit are token boundaries, before and after it
    "unknown",  # whether an affected word is out of vocabulary, before and after the edit
    "old_tags",  # the fine-grained tags of the affected words, before the edit
    "new_tags",  # the same, after the edit
    "old_pos",  # their parts of speech, before the edit
    "new_pos",  # the same, after the edit
    "old_word",  # their text, before the edit
    "new_word",  # the same, after the edit
    "left_tag",  # the part of speech of the preceding word, after the edit
    "right_tag",  # the part of speech of the following word, after the edit
    "strangeness",  # the mean character cost of the wider context
)
OPEN_CLASSES = frozenset(("NOUN", "PROPN", "VERB", "ADJ", "NUM", "X", "ADV"))
# Characters on each side of an edit that are analyzed.
ANALYSIS_RADIUS = 7
# Characters on each side of an edit that the feature "strangeness" covers.
CONTEXT_COST_RADIUS = 22
# Characters before an edit that are searched for an opening bracket.
MAX_BRACKET_DISTANCE = 60
# Values are clipped to this magnitude before they are binned.
MAX_BINNED_VALUE = 12
# Added to a bin index to make it positive.
BIN_OFFSET = 64

hash_cached = lru_cache(1 << 14)(hash_string)


class EditCandidate(NamedTuple):
    """An edit from `TypoCandidateGenerator`. Scores are log10 probabilities under the character model."""

    gain: float  # under the model adapted to the document
    kind: int  # an index into EDIT_KINDS
    start: int
    end: int
    replacement: str
    base_gain: float  # under the unadapted model
    edited_score: float  # of the replacement and its right context
    ngram_lengths_before: int  # in the right context, as octal digits
    ngram_lengths_after: int


class WindowAnalysis(NamedTuple):
    """The analysis of the text around an edit. The fields from `has_unknown_word` describe the affected words."""

    grammar_score: float
    word_score: float
    token_count: int
    boundary_flags: int  # 2 if the edit starts at a token boundary, plus 1 if it ends at one
    has_unknown_word: bool
    tags: str
    pos: str
    words: str
    previous_pos: str
    next_pos: str


@lru_cache(1 << 16)
def get_grammar_token(word: str, pos: str, tag: str) -> str:
    """Return the grammar model's token: a function word itself, or a content word's tag, final kana and length."""
    if pos not in OPEN_CLASSES:
        return f"{word}{pos}"
    final_kana = word[-1] if "ぁ" <= word[-1] <= "ん" else ""
    return f"{tag}{final_kana}{min(len(word), 2)}"


def get_grammar_tokens(doc: Doc) -> list[str]:
    return list(map(get_grammar_token, doc.words, doc.column("pos") or (), doc.column("tag") or ()))


def get_script_index(char: str) -> int:
    """Return 0 for ASCII or "", 1 for symbols, 2 for hiragana, 3 for katakana, 4 for Han, and 5 above that."""
    return bisect_right("\x80ぁァ㐀ꀀ", char)


def get_enclosure_flags(text: str, offset: int) -> int:
    """Return bit flags for what encloses `offset`: 「」, 『』, parentheses, and parentheses without Han (a reading)."""
    prefix = text[max(offset - MAX_BRACKET_DISTANCE, 0) : offset]
    flags = 0
    if prefix.rfind("「") > prefix.rfind("」"):
        flags |= 1
    if prefix.rfind("『") > prefix.rfind("』"):
        flags |= 2
    opening = prefix.rfind("（")
    if opening > prefix.rfind("）"):
        flags |= 4
        if not HAN.search(prefix, opening):
            flags |= 8
    return flags


def get_bin(value: float, width: float) -> int:
    if value < -MAX_BINNED_VALUE:
        value = -MAX_BINNED_VALUE
    elif value > MAX_BINNED_VALUE:
        value = MAX_BINNED_VALUE
    return int(value // width) + BIN_OFFSET


def extract_prefilter_features(text: str, rank: int, candidate: EditCandidate) -> list[int]:
    """Return the values of `PREFILTER_FEATURE_NAMES`."""
    gain, kind, start, end, replacement, base_gain, edited_score, lengths_before, lengths_after = candidate
    left = text[start - 1 : start]
    original = text[start:end]
    right = text[end : end + 1]
    scripts = (
        get_script_index(left) << 9
        | get_script_index(original[:1]) << 6
        | get_script_index(replacement[:1]) << 3
        | get_script_index(right)
    )
    return [
        kind + 8 * min(len(original), 2),
        get_bin(gain, 0.5),
        get_bin(gain, 1.5),
        get_bin(base_gain - gain, 1),
        get_bin(edited_score / (len(replacement) + 3), 0.25),
        lengths_before,
        lengths_after,
        rank,
        hash_cached(original),
        hash_cached(replacement),
        hash_cached(left),
        hash_cached(right),
        scripts,
        get_enclosure_flags(text, start),
    ]


class TypoFeatureExtractor(NamedTuple):
    """Compares the analyses and language model scores of a sentence with and without an edit."""

    nlp: Analyzer
    character_model: SentenceScorer
    word_model: SentenceScorer
    grammar_model: SentenceScorer

    def analyze_window(self, left: str, middle: str, right: str, sentence_ends: tuple[bool, bool]) -> WindowAnalysis:
        """`sentence_ends` tells whether the window reaches the start and the end of its sentence."""
        doc = self.nlp(left + middle + right)
        start = len(left)
        end = start + len(middle)
        token_starts = doc.token_offset_view[::2].tolist()
        words = doc.words
        tags = doc.column("tag") or ()
        pos = doc.column("pos") or ()
        # An empty span affects the words on both sides.
        margin = 0 if middle else 1
        start_token = max(bisect_right(token_starts, start - margin) - 1, 0)
        end_token = bisect_left(token_starts, end + margin)
        affected_words = words[start_token:end_token]
        return WindowAnalysis(
            self.grammar_model.score(" ".join(map(get_grammar_token, words, pos, tags)), *sentence_ends),
            self.word_model.score(" ".join(words), *sentence_ends),
            len(words),
            (start in token_starts) << 1 | (end in token_starts),
            not all(map(self.word_model.vocabulary.get_id, affected_words)),
            " ".join(tags[start_token:end_token]),
            " ".join(pos[start_token:end_token]),
            " ".join(affected_words),
            pos[start_token - 1] if start_token else "",
            pos[end_token] if end_token < len(pos) else "",
        )

    def extract_context_features(self, text: str, candidate: EditCandidate) -> list[int]:
        """Return the values of the `FEATURE_NAMES` that follow `PREFILTER_FEATURE_NAMES`."""
        start, end = candidate.start, candidate.end
        left = text[max(start - ANALYSIS_RADIUS, 0) : start]
        right = text[end : end + ANALYSIS_RADIUS]
        sentence_ends = (start <= ANALYSIS_RADIUS, end + ANALYSIS_RADIUS >= len(text))
        before = self.analyze_window(left, text[start:end], right, sentence_ends)
        after = self.analyze_window(left, candidate.replacement, right, sentence_ends)
        grammar_gain = after.grammar_score - before.grammar_score
        word_gain = after.word_score - before.word_score
        token_count = max(after.token_count, 1)
        context = text[max(start - CONTEXT_COST_RADIUS, 0) : end + CONTEXT_COST_RADIUS]
        return [
            get_bin(grammar_gain, 0.5),
            get_bin(grammar_gain, 2),
            get_bin(after.grammar_score / token_count, 0.25),
            get_bin(word_gain, 0.5),
            get_bin(word_gain, 2),
            get_bin(after.word_score / token_count, 0.33),
            get_bin(after.token_count - before.token_count, 1),
            before.boundary_flags << 2 | after.boundary_flags,
            before.has_unknown_word << 1 | after.has_unknown_word,
            *map(hash_cached, (before.tags, after.tags, before.pos, after.pos, before.words, after.words)),
            hash_cached(after.previous_pos),
            hash_cached(after.next_pos),
            get_bin(-self.character_model.score(context, False, False) / len(context), 0.25),
        ]
