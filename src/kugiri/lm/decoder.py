"""`Decoder`: converting pinyin to Chinese text, and kana to Japanese text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kugiri.analyzer import Analyzer
from kugiri.errors import KugiriError
from kugiri.lm.builder.corpus_reader import strip_label
from kugiri.lm.constants import END
from kugiri.lm.conversion.beam_search import BeamSearch, CandidateList
from kugiri.lm.conversion.candidates import Candidate, CandidateGenerator
from kugiri.lm.conversion.phonetic_input import ANY_TONE, KANA, LITERAL, PhoneticLattice, normalize_literal
from kugiri.lm.loader import resolve_analyzer
from kugiri.lm.model import LanguageModel, resolve_language_model
from kugiri.text.language_detection import detect_language
from kugiri.util.files import FilePath
from kugiri.util.validation import ensure_str

# In characters.
MAX_INPUT_LENGTH = 20_000
MAX_TOP = 100
BEAM_WIDTH = 16
# Added to the beam width for each result after the first.
EXTRA_BEAM_WIDTH = 4
# In log10, for a model with weight 1: when one result is requested, and when several are.
BEAM_THRESHOLD = 4.0
N_BEST_BEAM_THRESHOLD = 12.0
# The weight of the character model's scores. The main model has weight 1.
CHARACTER_MODEL_WEIGHT = 0.7
# At each offset, the longest run of hiragana that could be a katakana loanword.
LOANWORD_RUN = re.compile("(?=([^ぁぃぅぇぉゃゅょっんーを](?<=[ぁ-ゖ])[ぁ-ゑん-ゖー]{2,11}))")
MIN_LOANWORD_LENGTH = 3
# A typed space is kept only between characters below this one.
FIRST_CJK_CHARACTER = "\u2e80"
SENTENCE_END = CandidateList([Candidate("", ((END,), (END,)), 0, "")])
# The start offset, the end offset and the candidates.
LatticeEdge = tuple[int, int, CandidateList]


class Conversion(NamedTuple):
    """One result of `Decoder.decode`.

    Attributes:
        text: The converted text.
        words: Its tokens, in the language model's token type.
        score: The log10 probability of the text plus that of its readings.
        unread: The runs of letters that match no word's reading. They are copied to `text`.
    """

    text: str
    words: list[str]
    score: float
    unread: list[str]


def select_bundled_analyzer(lm: LanguageModel) -> str:
    """Return "zh" or "ja", whichever matches the vocabulary of `lm`."""
    if language := detect_language(strip_label(word, lm.unit) for word in lm.words):
        return language
    raise KugiriError("the language model has no Chinese or Japanese words to convert to")


def restore_literals(text: str, typed_text: str) -> str:
    """Return a candidate's `text` with each literal in the width and letter case that it has in `typed_text`."""
    if " " in text:
        return text
    typed_literals = {normalize_literal(literal): literal for literal in LITERAL.findall(typed_text)}
    return "".join([typed_literals.get(normalize_literal(literal), literal) for literal in LITERAL.findall(text)])


class Decoder:
    """Converts pinyin or kana to text. It is immutable and thread-safe, and takes a few seconds to create.

    Args:
        lm: A language model or its path.
        model: The analyzer, or its name or path, that provides readings and user words. By default "zh" or "ja",
            whichever matches the vocabulary of `lm`.
        characters: A character language model, or its path, that also scores each result.

    Raises:
        KugiriError: `model` has no readings in pinyin or kana, or `characters` is not a character model.
    """

    def __init__(
        self,
        lm: LanguageModel | FilePath,
        model: Analyzer | FilePath | None = None,
        characters: LanguageModel | FilePath | None = None,
    ) -> None:
        self.characters = None if characters is None else resolve_language_model(characters, "character")
        if self.characters and self.characters.unit != "character":
            raise KugiriError(
                f"characters must be a model of characters, but its unit is {self.characters.unit};"
                " train it with --unit character"
            )
        self.lm = resolve_language_model(lm)
        self.nlp = resolve_analyzer(model or select_bundled_analyzer(self.lm))
        self._generator = CandidateGenerator(self.lm, self.nlp, self.characters)

    def decode(self, text: str, top: int = 1) -> list[Conversion]:
        """Convert one line.

        Args:
            text: Pinyin or kana, of at most 20,000 characters. Other characters are copied.
            top: The maximum number of results, from 1 to 100.

        Returns:
            Results with distinct texts, best first.

        Raises:
            KugiriError: `text` is too long, or `top` is out of range.
        """
        if not 1 <= top <= MAX_TOP:
            raise KugiriError(f"top must be from 1 to {MAX_TOP}, not {top}")
        if len(ensure_str(text)) > MAX_INPUT_LENGTH:
            raise KugiriError(f"a line to decode has at most {MAX_INPUT_LENGTH:,} characters, not {len(text):,}")
        lattice = self._generator.parser.parse_input(text)
        final_position = len(lattice.text) + 1
        edges = [*self._generate_edges(lattice), (len(lattice.text), final_position, SENTENCE_END)]
        conversions: dict[str, Conversion] = {}
        for score, steps in self._create_search(top).find_best_paths(edges, final_position):
            segments = []
            for edge_index, candidate_index in steps[:-1]:
                start, end, candidate_list = edges[edge_index]
                segments.append((lattice.text[start:end], candidate_list.candidates[candidate_index]))
            output_text, words = self._join_segments(segments)
            conversions.setdefault(output_text, Conversion(output_text, words, score, lattice.unparsed.copy()))
        return list(conversions.values())

    def _create_search(self, top: int) -> BeamSearch:
        models = [(self.lm.table, 1.0)]
        if self.characters:
            models.append((self.characters.table, CHARACTER_MODEL_WEIGHT))
        threshold = (BEAM_THRESHOLD if top == 1 else N_BEST_BEAM_THRESHOLD) * sum(weight for _, weight in models)
        return BeamSearch(models, top, BEAM_WIDTH + EXTRA_BEAM_WIDTH * (top - 1), threshold)

    def _generate_edges(self, lattice: PhoneticLattice) -> Iterator[LatticeEdge]:
        """Yield an edge for each span of the input that has candidates, sorted by start."""
        generator = self._generator
        is_kana = generator.parser.script == KANA
        loanword_runs = {match.start(): match[1] for match in LOANWORD_RUN.finditer(lattice.text)} if is_kana else {}
        for start in sorted(lattice.units):
            # A depth-first search over the unit sequences from `start` that are a prefix of some key.
            stack = [(start, "", "")]
            while stack:
                offset, key_prefix, tone_prefix = stack.pop()
                for end, unit_key, tone, literal, ends_word in lattice.units.get(offset, ()):
                    key = key_prefix + unit_key
                    tones = tone_prefix + tone
                    candidates, is_prefix = generator.look_up_key(key, tones if tones.strip(ANY_TONE) else "")
                    if candidates:
                        yield start, end, candidates
                    if offset == start and (is_kana or not candidates):
                        yield start, end, generator.get_verbatim(literal or unit_key[:-1])
                    if is_prefix and not ends_word:
                        stack.append((end, key, tones))
            run = loanword_runs.get(start, "")
            for length in range(MIN_LOANWORD_LENGTH, len(run) + 1):
                yield start, lattice.units[start + length - 1][0].end, generator.get_loanword(run[:length])

    def _join_segments(self, segments: list[tuple[str, Candidate]]) -> tuple[str, list[str]]:
        """Return the text and the tokens of a path. Each segment is a span of the input and its candidate."""
        texts: list[str] = []
        words: list[str] = []
        follows_space = False
        for typed_text, candidate in segments:
            text = restore_literals(candidate.text, typed_text)
            keeps_space = follows_space and max(text[0], texts[-1][-1]) < FIRST_CJK_CHARACTER
            texts.append(f" {text}" if keeps_space else text)
            if self.lm.unit == "character":
                words.extend(text.replace(" ", ""))
            else:
                words.append(text + candidate.token[len(candidate.text) :])
            follows_space = typed_text[-1].isspace()
        return "".join(texts), words

    def __reduce__(self) -> tuple[type["Decoder"], tuple[object, ...]]:
        return Decoder, (self.lm, self.nlp, self.characters)
