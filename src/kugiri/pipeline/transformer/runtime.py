"""`Runtime`: the loaded network of a model file, which its segmenter and its other components share."""

from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from torch import Tensor

from kugiri.ml.transformer.heads import pool_tokens
from kugiri.ml.transformer.pretrained import get_device
from kugiri.pipeline.batch import DocBatch
from kugiri.pipeline.loader import ComponentLoader
from kugiri.pipeline.transformer.network import Network, read_network
from kugiri.serialization.model_file import ModelFile
from kugiri.text.doc import Doc
from kugiri.util.concurrency import ForkSafeLock

# The sentences that are sorted by length and encoded together.
ENCODING_BATCH_SIZE = 512
# The characters whose states are cached. A batch of `analyze_many` fits, so it is encoded once for all components.
CACHE_LENGTH = 1 << 15


class Sentence(NamedTuple):
    """The encoder's input, and each token's start and end in it."""

    text: str
    offsets: list[tuple[int, int]]


class EncodedSentence(NamedTuple):
    """A sentence of a batch. `start` is the index of its first token in the batch, and `tokens` has their states."""

    start: int
    tokens: Tensor
    batch_annotations: Mapping[str, list[Any]]

    def get_annotations(self, column: str) -> list[Any]:
        """Return the annotated value or None for each token."""
        values = self.batch_annotations.get(column)
        return values[self.start : self.start + len(self.tokens)] if values else [None] * len(self.tokens)


def extract_sentence(doc: Doc, indices: range) -> Sentence:
    offsets = doc.offsets[indices.start : indices.stop]
    origin = offsets[0][0]
    return Sentence(doc.text[origin : offsets[-1][1]], [(start - origin, end - origin) for start, end in offsets])


class Runtime:
    """Runs a network, with a least-recently-used cache of the states of sentences. Threads may share one."""

    def __init__(self, network: Network) -> None:
        device = get_device()
        network.encoder.convert_for_inference(device)
        self.network = network.to(device)
        self._lock = ForkSafeLock()
        self._cache: OrderedDict[str, Tensor] = OrderedDict()
        self._cached_length = 0

    def iter_character_states(self, texts: Sequence[str]) -> Iterator[Tensor]:
        """Yield [characters, state_size] for each of `texts`, none of which may be empty."""
        for start in range(0, len(texts), ENCODING_BATCH_SIZE):
            yield from self._encode_batch(texts[start : start + ENCODING_BATCH_SIZE])

    def iter_sentences(self, batch: DocBatch) -> Iterator[EncodedSentence]:
        sentences = [extract_sentence(doc, indices) for doc in batch.docs for indices in doc.sentence_indices]
        states = self.iter_character_states([sentence.text for sentence in sentences])
        for start, sentence, characters in zip(batch.sentence_starts[:-1], sentences, states, strict=True):
            yield EncodedSentence(start, pool_tokens(characters, sentence.offsets), batch.annotations)

    def _encode_batch(self, texts: Sequence[str]) -> list[Tensor]:
        with self._lock:
            missing = [text for text in dict.fromkeys(texts) if text not in self._cache]
            if missing:
                for text, states in zip(missing, self.network.encoder(missing), strict=True):
                    self._cache[text] = states.clone()  # A view would keep the states of its whole batch alive.
                    self._cached_length += len(text)
            results = [self._cache[text] for text in texts]
            for text in texts:
                self._cache.move_to_end(text)
            while self._cached_length > CACHE_LENGTH:
                self._cached_length -= len(self._cache.popitem(last=False)[0])
            return results


_runtimes: WeakKeyDictionary[ModelFile, Runtime] = WeakKeyDictionary()
_runtimes_lock = ForkSafeLock()


def get_runtime(file: ModelFile, component_name: str) -> Runtime:
    """Return the one runtime of `file`. Raises ModelError if it is invalid or has no head for `component_name`."""
    with _runtimes_lock:
        if file not in _runtimes:
            _runtimes[file] = Runtime(ComponentLoader(file).deserialize("encoder arrays", read_network))
        runtime = _runtimes[file]
    if component_name not in runtime.network.components:
        raise file.make_corruption_error(f"its encoder has no head for {component_name}")
    return runtime
