"""Training the typo classifier: on real typos, on synthetic ones, and on the false alarms in finished text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from kugiri.ml.linear.model import LinearModel
from kugiri.ml.linear.training import OptimizerConfig, TrainingState, run_epochs
from kugiri.proofread.findings.typo_candidates import TypoCandidateGenerator
from kugiri.proofread.findings.typo_detector import (
    CANDIDATE_CLASSES,
    CORRECT_EDIT,
    FALSE_ALARM,
    WRONG_CORRECTION,
    TypoDetector,
    build_feature_batch,
    predict_probabilities,
)
from kugiri.proofread.findings.typo_features import FEATURE_NAMES, extract_prefilter_features, get_script_index
from kugiri.proofread.revisions.sentence_matching import find_difference

TEMPLATES = [
    *(name for name in FEATURE_NAMES if name not in ("left", "right")),
    *(f"kind+{name}" for name in FEATURE_NAMES if name != "kind"),
    *"""bias old+new old+new+left old+new+right old_word+new_word old_tags+new_tags kind+old_pos+new_pos
    kind+scripts+rough_gain kind+scripts+rough_grammar kind+scripts+rough_words rough_gain+rough_grammar
    rough_gain+rough_words rough_grammar+rough_words kind+before+after old+new+left_tag old+new+right_tag
    kind+old_pos+left_tag+right_tag kind+aligned+tokens kind+scripts+tokens unknown+old_pos+rough_gain
    old+new+rough_gain old+new+scripts""".split(),
]
OPTIMIZER_CONFIG = OptimizerConfig(learning_rate=0.03, dropout=0, table_bytes_per_example=64, max_table_bits=20)
EPOCH_COUNT = 3
# A candidate whose prefilter probability is lower is dropped.
PREFILTER_THRESHOLD = 0.4
REAL_TYPO_REPEAT_COUNT = 6
# One sentence in this many gets a copy with a synthetic typo.
SYNTHETIC_TYPO_INTERVAL = 2
# One sentence in this many is checked without its document.
NO_CONTEXT_INTERVAL = 5
# The relative frequency of each kind of synthetic typo. "seen" repeats a real typo after the same character.
TYPO_KIND_WEIGHTS = {"homophone": 6, "seen": 4, "drop": 5, "double": 1, "stray": 2, "wrong": 2, "swap": 0.5}
# The probability that a single character is replaced, or that a character other than kana is edited.
RARE_EDIT_RATE = 0.2
KANA_SCRIPT_INDICES = (2, 3)


class TypoExample(NamedTuple):
    """A normalized sentence, its correct form, and the features and class of each candidate edit."""

    text: str
    correct_text: str
    is_real: bool
    feature_rows: list[list[int]]
    labels: list[int]


def build_example(
    detector: TypoDetector, generator: TypoCandidateGenerator, text: str, correct_text: str, is_real: bool
) -> TypoExample:
    start, incorrect_part, _ = find_difference(text, correct_text)
    feature_rows, labels = [], []
    for rank, edit in detector.select_candidates(generator, text):
        touches_typo = text != correct_text and edit.start <= start + len(incorrect_part) and start <= edit.end
        if not touches_typo and text != correct_text:
            continue
        context_features = detector.feature_extractor.extract_context_features(text, edit)
        feature_rows.append(extract_prefilter_features(text, rank, edit) + context_features)
        if text[: edit.start] + edit.replacement + text[edit.end :] == correct_text:
            labels.append(CORRECT_EDIT)
        else:
            labels.append(WRONG_CORRECTION if touches_typo else FALSE_ALARM)
    return TypoExample(text, correct_text, is_real, feature_rows, labels)


class TypoGenerator:
    """Adds synthetic typos: some copied from the (incorrect, correct) pairs of `fixes`, and some at random."""

    def __init__(self, detector: TypoDetector, fixes: Sequence[tuple[str, str]], seed: int) -> None:
        self.homophones = detector.homophones
        self.random = Random(seed)
        self.seen_typos = defaultdict(list)
        for incorrect, correct in fixes:
            start, incorrect_part, correct_part = find_difference(incorrect, correct)
            if start:
                # A stray character is keyed by the characters on both sides of it.
                following_count = 0 if correct_part else 1
                key = correct[start - 1 : start + len(correct_part) + following_count]
                self.seen_typos[key].append(incorrect[start - 1 : start + len(incorrect_part) + following_count])

    def get_replacements(self, word: str, kind: str) -> Sequence[str]:
        if kind == "homophone":
            return self.homophones.get(word, "").split()
        return self.seen_typos.get(word, ()) if kind == "seen" else ()

    def generate_typos(self, text: str, offset: int, kind: str) -> Iterator[str]:
        """Versions of `text` with a typo of this `kind` at `offset`."""
        prefix, char, suffix = text[:offset], text[offset], text[offset + 1 :]
        for length in (3, 2, 1):
            replacements = self.get_replacements(text[offset : offset + length], kind)
            if replacements and (length > 1 or self.random.random() < RARE_EDIT_RATE):
                yield prefix + self.random.choice(replacements) + text[offset + length :]
        script = get_script_index(char)
        is_kana = script in KANA_SCRIPT_INDICES
        is_sampled = self.random.random() < RARE_EDIT_RATE
        if "\u3040" < char < "\ua000" and (is_kana or is_sampled):
            other = self.random.choice([other for other in text if get_script_index(other) == script])
            if kind == "swap":
                yield prefix + suffix[:1] + char + suffix[1:]
            else:
                edits = {"drop": "", "double": char * 2, "stray": other + char, "wrong": other if is_kana else char}
                yield prefix + edits.get(kind, char) + suffix

    def add_typo(self, text: str) -> str:
        kind = self.random.choices(list(TYPO_KIND_WEIGHTS), list(TYPO_KIND_WEIGHTS.values()))[0]
        for offset in self.random.sample(range(len(text) - 1), max(len(text) - 1, 0)):
            for corrupted in self.generate_typos(text, offset, kind):
                if corrupted != text:
                    return corrupted
        return text


def build_document_examples(
    detector: TypoDetector, sentences: list[str], prose_indices: list[int], typo_generator: TypoGenerator
) -> Iterator[TypoExample]:
    """Examples from the prose of a finished document, as it is and with synthetic typos."""
    corrupted = sentences.copy()
    for index in prose_indices[::SYNTHETIC_TYPO_INTERVAL]:
        corrupted[index] = typo_generator.add_typo(sentences[index])
    generators = detector.create_generator(sentences), detector.create_generator(corrupted)
    for index in prose_indices:
        distinct_texts = dict.fromkeys([sentences[index], corrupted[index]])
        for generator, text in zip(generators, distinct_texts, strict=False):
            if index % NO_CONTEXT_INTERVAL == 0:
                generator = detector.create_generator([text])
            yield build_example(detector, generator, text, sentences[index], text == sentences[index])


def train_classifier(examples: Sequence[TypoExample], feature_names: Sequence[str]) -> LinearModel:
    """Train with the templates that use only `feature_names`."""
    templates = [template for template in TEMPLATES if {"bias", *feature_names}.issuperset(template.split("+"))]
    feature_rows, labels = [], []
    for example in examples:
        is_real_typo = example.is_real and example.text != example.correct_text
        repeat_count = REAL_TYPO_REPEAT_COUNT if is_real_typo else 1
        feature_rows += example.feature_rows * repeat_count
        labels += example.labels * repeat_count
    initial_model = LinearModel.zeros(templates, feature_names)
    batch = build_feature_batch(initial_model.templates, feature_rows)
    state = TrainingState(initial_model, OPTIMIZER_CONFIG, len(labels), 0)

    def update_weights(row: int) -> None:
        batch.update(state.optimizer, row, len(CANDIDATE_CLASSES), labels[row])

    return run_epochs([state], update_weights, np.arange(len(labels)), EPOCH_COUNT, 0)[0]


def predict_typo_probabilities(
    prefilter: LinearModel, classifier: LinearModel, examples: Sequence[TypoExample]
) -> list[float]:
    """For each example, the highest typo probability of a candidate that passes the prefilter."""
    rows = [row for example in examples for row in example.feature_rows]
    is_kept = 1 - predict_probabilities(prefilter, rows)[:, FALSE_ALARM] >= PREFILTER_THRESHOLD
    probabilities = np.where(is_kept, 1 - predict_probabilities(classifier, rows)[:, FALSE_ALARM], 0)
    ends = np.cumsum([len(example.feature_rows) for example in examples])
    return [float(part.max(initial=0)) for part in np.split(probabilities, ends[:-1])]
