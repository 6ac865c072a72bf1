"""Training the lemmatizer and the reading predictor."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

from kugiri.ml.linear.model import LinearModel
from kugiri.ml.linear.training import OptimizerConfig, TrainingState
from kugiri.pipeline.dataset import ComponentTrainer, TrainingDataset
from kugiri.pipeline.features.token_features import TokenFeatureMatrix
from kugiri.pipeline.form_selection.dictionary import DictionaryEntry, FormDictionary, normalize_key
from kugiri.pipeline.form_selection.model import CONTEXT_FEATURE_NAMES, CORPUS_KIND, FormSelector, FormSelectorConfig
from kugiri.text.lexicon import Entry, Lexicon

Selector = TypeVar("Selector", bound=FormSelector)

TEMPLATES = """
    rank+rarity rarity+family kind+tag0 family+tag0 family+pos0+shape0 form+word1 form+family+tag1 family+tag-1
    change+tag0 change+tag0+ending0 change+tag0+long_ending0 change+word1 change+tag-1 change+family+shape0+length0
    value+word0 value+pos0 value+tag0+word0 value+word-1 value+word1 value+tag-1+word0 value+tag1+word0
    value+last-1 value+first1 value+cluster-1 value+cluster1 value+word-2 value+word2 value+shape-1+word0
""".split()
OPTIMIZER_CONFIG = OptimizerConfig(learning_rate=0.1, dropout=0.1, table_bytes_per_example=4, max_table_bits=20)
EPOCHS = 8
MAX_RARITY = 8
# The stored kind of a lexicon entry without a part of speech.
UNTAGGED_LEXICON_KIND = "listed"


def create_untrained_selector(selector_class: type[Selector], config: FormSelectorConfig) -> Selector:
    return selector_class(config, FormDictionary.create_empty(), LinearModel.zeros(TEMPLATES, CONTEXT_FEATURE_NAMES))


def get_entry_value(entry: Entry, column: str) -> str:
    """Return the lemma or the reading of a lexicon entry, or "" if it has none."""
    return (entry.lemma if column == "lemma" else entry.reading) or ""


def collect_lexicon_entries(lexicons: Sequence[Lexicon], column: str) -> dict[str, list[DictionaryEntry]]:
    """Return the lemmas or the readings in `lexicons` by dictionary key, the most frequent first."""
    homographs_by_key: dict[str, list[Entry]] = defaultdict(list)
    for lexicon in lexicons:
        for word in lexicon:
            for entry in lexicon.get_homographs(word):
                if get_entry_value(entry, column):
                    homographs_by_key[normalize_key(word)].append(entry)
    entries_by_key: dict[str, list[DictionaryEntry]] = defaultdict(list)
    for key, homographs in homographs_by_key.items():
        homographs.sort(key=lambda entry: -(entry.frequency or 1))
        max_frequency = homographs[0].frequency or 1
        for entry in homographs:
            value = get_entry_value(entry, column)
            kind = entry.pos or UNTAGGED_LEXICON_KIND
            rarity = min((max_frequency // (entry.frequency or 1)).bit_length() - 1, MAX_RARITY)
            entries_by_key[key].append(DictionaryEntry(key if value == entry.word else value, kind, rarity))
    return entries_by_key


def extend_dictionary(base: Selector, pairs: Sequence[tuple[str, str]], lexicons: Sequence[Lexicon]) -> Selector:
    """Return `base` with the entries of `lexicons`, and with each (word, value) pair that is not yet a candidate."""
    selector_class = type(base)
    config = base.fit_config(pairs)
    selector = selector_class(config, base.dictionary, base.model)
    lexicon_entries = collect_lexicon_entries(lexicons, base.provides[0])
    dictionary = base.dictionary.with_entries(
        {key: entries for key, entries in lexicon_entries.items() if selector.needs_entries(key, entries)}
    )
    selector = selector_class(config, dictionary, base.model)
    corpus_entries: dict[str, list[DictionaryEntry]] = defaultdict(list)
    for word, value in pairs:
        if value not in selector.get_candidates(word).values:
            key = normalize_key(word)
            corpus_entries[key].append(DictionaryEntry(key if value == word else value, CORPUS_KIND, 0))
    return selector_class(config, dictionary.with_entries(corpus_entries), base.model)


def train_form_selector(
    dataset: TrainingDataset, features: TokenFeatureMatrix, base: Selector, lexicons: Sequence[Lexicon]
) -> Selector:
    """Extend the dictionary of `base`, and train its ranker on the annotated tokens."""
    values = dataset.get_annotations(base.provides[0])
    pairs = [(word, value) for word, value in dict.fromkeys(zip(dataset.words, values, strict=True)) if value]
    selector = extend_dictionary(base, pairs, lexicons)
    dataset.options.progress(f"{base.name}: {len(values) - values.count(None):,} words")

    # For each token with a choice: the candidates' features, and the mask of the correct candidates.
    examples: list[tuple[bytes, bytes] | None] = [None] * len(values)
    for token, (word, value) in enumerate(zip(dataset.words, values, strict=True)):
        if value:
            candidates = selector.get_candidates(word)
            if candidates.features and value in candidates.values:
                examples[token] = candidates.features, bytes(candidate == value for candidate in candidates.values)

    def update(sentence: int, states: Sequence[TrainingState]) -> None:
        tokens = dataset.get_token_slice(sentence)
        sample_weight = dataset.sample_weights[sentence]
        for token, example in enumerate(examples[tokens], tokens.start):
            if example:
                candidates, gold_mask = example
                selector.ranker.update(states[0].optimizer, gold_mask, sample_weight, features, token, candidates)

    trainer = ComponentTrainer(dataset, [base.model], [OPTIMIZER_CONFIG], update)
    (model,) = trainer.train(dataset.find_annotated_sentences(examples), EPOCHS)
    return type(base)(selector.config, selector.dictionary, model)
