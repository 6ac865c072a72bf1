"""Loading the vocabulary and the tables of a language model file. docs/reference/model-file.md gives the format."""

from array import array

from kugiri import analyzer
from kugiri.analyzer import Analyzer
from kugiri.errors import ModelError
from kugiri.lm.constants import BACK_OFF, MAX_MIXTURE_MEMBERS, MIXTURE, MODEL_KINDS
from kugiri.lm.storage.composite_table import ClassNgramTable, MixtureNgramTable
from kugiri.lm.storage.probing_table import ProbingNgramTable
from kugiri.lm.vocabulary import Vocabulary
from kugiri.serialization.model_file import ModelFile
from kugiri.util.files import FilePath

# The prefix of the top-level model's arrays. Those of a mixture's members are "lm.members.0" and so on.
ROOT_PREFIX = "lm"
UNIGRAM_BYTES = 8


def resolve_analyzer(model: Analyzer | FilePath) -> Analyzer:
    """Return `model` if it is an `Analyzer`, and otherwise load the analyzer with that name or path."""
    return model if isinstance(model, Analyzer) else analyzer.load(model)


def load_vocabulary(file: ModelFile, prefix: str, is_character_level: bool) -> Vocabulary:
    words = bytes(file.get_buffer(f"{prefix}.words")).decode("utf-8", "surrogatepass").split("\n")
    return Vocabulary(words, is_character_level)


def load_table(file: ModelFile, prefix: str, is_character_level: bool) -> tuple[Vocabulary, ProbingNgramTable]:
    """Return the vocabulary and the n-gram table of the model whose arrays begin with `prefix`."""
    config = file.get_json(f"{prefix}.config")
    kind = config["kind"]
    if kind not in MODEL_KINDS:
        raise ModelError(f"{file.name} is a {kind} model, which requires a newer version; upgrade Kugiri")
    vocabulary = load_vocabulary(file, prefix, is_character_level)
    if kind == MIXTURE:
        if prefix != ROOT_PREFIX:
            raise ValueError(f"{prefix} is a mixture inside a mixture")
        return vocabulary, load_mixture(file, vocabulary, config["weights"], is_character_level)

    unigrams, *tables = (file.get_buffer(f"{prefix}.{order}") for order in range(1, len(config["counts"]) + 1))
    if kind == BACK_OFF:
        return vocabulary, ProbingNgramTable(len(vocabulary), unigrams, tables)
    class_unigrams = file.get_buffer(f"{prefix}.classes.1")
    class_bigrams = file.get_buffer(f"{prefix}.classes.2")
    transitions = ProbingNgramTable(class_unigrams.nbytes // UNIGRAM_BYTES, class_unigrams, [class_bigrams])
    word_classes = file.get_buffer(f"{prefix}.classes")
    return vocabulary, ClassNgramTable(len(vocabulary), unigrams, tables, word_classes, transitions)


def load_mixture(
    file: ModelFile, vocabulary: Vocabulary, weights: list[float], is_character_level: bool
) -> MixtureNgramTable:
    if not 0 < len(weights) <= MAX_MIXTURE_MEMBERS:
        raise ValueError(f"the mixture has {len(weights)} members; expected 1 to {MAX_MIXTURE_MEMBERS}")
    mixture = None
    for index, weight in enumerate(weights):
        member_vocabulary, member = load_table(file, f"{ROOT_PREFIX}.members.{index}", is_character_level)
        member_ids = array("I", map(member_vocabulary.get_id, vocabulary.words))
        mixture = MixtureNgramTable(member, memoryview(member_ids), weight, mixture)
    assert mixture is not None
    return mixture
