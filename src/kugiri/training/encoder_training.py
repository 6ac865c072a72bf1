"""Training a model whose words, tags, entities and trees come from a fine-tuned encoder."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial

import torch

from kugiri.analyzer import Analyzer
from kugiri.errors import KugiriError
from kugiri.evaluation.components import score_docs
from kugiri.ml.transformer.encoder import load_pretrained_encoder
from kugiri.ml.transformer.pretrained import get_device
from kugiri.pipeline.pipeline import Pipeline
from kugiri.pipeline.segmenter.training.trainer import TrainingCorpus
from kugiri.pipeline.transformer.network import Network, read_network
from kugiri.pipeline.transformer.storage import ENCODER_COMPONENTS, TRANSFORMER_ARCHITECTURE
from kugiri.serialization.model_file import NEURAL_FORMAT_VERSION, ModelFile
from kugiri.text.attributes import COMPONENT_BY_COLUMN
from kugiri.text.doc import Doc
from kugiri.training.component_training import (
    TrainingConfig,
    build_argument_labeler,
    build_lexeme_table,
    create_pipeline,
    train_components,
)
from kugiri.training.corpus_reader import is_character_level
from kugiri.training.encoder_calibration import calibrate_network
from kugiri.training.encoder_config import EncoderConfig
from kugiri.training.encoder_examples import Example, collect_labels, iter_examples
from kugiri.training.encoder_trainer import EncoderTrainer

# The linear tagger is trained too: lemmas and readings learn from its out-of-fold tags.
LINEAR_COMPONENTS = ("tags", "lemmas", "readings")
# The metrics whose mean selects the best epoch, if the development set annotates them.
METRICS_BY_COMPONENT = {"tags": ("upos", "xpos"), "entities": ("entities",), "trees": ("uas", "las")}


def add_network(file: ModelFile, arrays: Mapping[str, object], components: Collection[str]) -> ModelFile:
    """Return `file` with a network's `arrays`, which replace the linear models of `components`."""
    for name in ("entities", "trees"):
        if name in components:
            file = file.with_arrays({f"{name}.config": {"architecture": TRANSFORMER_ARCHITECTURE}}, f"{name}.")
    if "tags" in components:
        arrays = {**arrays, "tags.config": file.get_json("tags.config") | {"architecture": TRANSFORMER_ARCHITECTURE}}
    return file.with_arrays(arrays, min_format_version=NEURAL_FORMAT_VERSION)


def score_network(
    file: ModelFile, components: Collection[str], gold_docs: Sequence[Doc], arrays: Mapping[str, object]
) -> dict[str, float]:
    """Return the F1 scores of a network on the raw text of `gold_docs`, as the saved model would get them."""
    nlp = Analyzer(add_network(file, arrays, components))
    columns = [column for column, name in COMPONENT_BY_COLUMN.items() if name in components]
    scores = score_docs(zip(gold_docs, nlp.analyze_many((doc.text for doc in gold_docs), columns=columns), strict=True))
    metrics = [metric for name in components for metric in METRICS_BY_COMPONENT.get(name, ())]
    return {"words": scores.words.f1} | {name: scores.layers[name].f1 for name in metrics if name in scores.layers}


class EncoderTraining:
    """Creating it loads the pretrained encoder, so that a wrong name or option fails before anything is trained.

    Args:
        config: The encoder's options.
        names: All components to train, including those that stay linear.
    """

    def __init__(self, config: EncoderConfig, names: Collection[str]) -> None:
        self.config = config
        self.names = names
        self.components = [name for name in ENCODER_COMPONENTS if name in names]
        if not self.components:
            raise KugiriError(f"an encoder trains {', '.join(ENCODER_COMPONENTS)}; the layers include none of them")
        with torch.random.fork_rng(devices=[]):
            self.encoder = load_pretrained_encoder(config.name, config.layer_count)
        self.encoder.freeze_layers(config.frozen_layer_count)

    def iter_corpus_examples(self, docs: Sequence[Doc], weight: float, pipeline: Pipeline) -> Iterator[Example]:
        components = set(self.components) - ({"words"} if is_character_level(docs) else set())
        for doc in docs:
            yield from iter_examples(doc, weight, components, pipeline)

    def train_components(
        self, file: ModelFile, corpora: Sequence[TrainingCorpus], dev_docs: Sequence[Doc], config: TrainingConfig
    ) -> ModelFile:
        """Return `file`, which has a linear segmenter, with all the other components and the network."""
        file = train_components(file, [name for name in LINEAR_COMPONENTS if name in self.names], config)
        pipeline = create_pipeline(file)
        if "traits.slots" not in file.keys:
            file = file.with_arrays(build_lexeme_table(pipeline.components, config).to_arrays())
        standard = corpora[0].standard
        examples: list[Example] = []
        for corpus in corpora:
            if corpus.standard == standard:
                examples += self.iter_corpus_examples(corpus.docs, corpus.weight, pipeline)
        if "words" in self.components and not any(example.gaps for example in examples):
            raise KugiriError(f"the corpora of the standard {standard!r} annotate no word boundaries for the encoder")

        evaluate = partial(score_network, file, self.components, dev_docs) if dev_docs else None
        device = get_device()
        with torch.random.fork_rng(devices=[] if device.type == "cpu" else [device], device_type=device.type):
            torch.manual_seed(self.config.seed)
            network = Network(self.encoder, self.components, collect_labels(examples), standard)
            trainer = EncoderTrainer(network, examples, self.config, config.options.progress)
            arrays = trainer.train(evaluate, [doc.text for doc in dev_docs])
        dev_examples = list(self.iter_corpus_examples(dev_docs, 1, pipeline))
        if dev_examples:
            network = read_network(add_network(file, arrays, self.components)).to(device)
            scales = calibrate_network(network, dev_examples)
            for name, scale in scales.items():
                config.options.progress(f"encoder: the temperature of {name} is {1 / scale:.2f}")
            arrays = network.to_arrays()
        if "trees" in self.components or "predicates" in self.names:
            # Argument roles are trained on the network's trees, and on the features of the linear tagger.
            parsing_file = add_network(file, arrays, set(self.components) - {"tags"})
            labeler = build_argument_labeler(parsing_file, config, train="predicates" in self.names)
            file = file.with_arrays(labeler.to_arrays())
        return add_network(file, arrays, self.components)
