"""`Checker`: computes the levels, highlights and findings of a document's sentences."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from kugiri.analyzer import Analyzer, load
from kugiri.errors import KugiriError, ModelError
from kugiri.proofread.classifier.base import LINEAR_BACKEND, SaliencyFunction, SentenceClassifier
from kugiri.proofread.classifier.calibration import Calibration
from kugiri.proofread.classifier.linear import LinearClassifier
from kugiri.proofread.findings.detector import ErrorDetector
from kugiri.proofread.findings.finding import Finding
from kugiri.proofread.labels import KEPT, LEVELS
from kugiri.proofread.markdown import extract_markdown_blocks, extract_plain_blocks
from kugiri.proofread.phrases import Highlight, find_highlights
from kugiri.proofread.results import Checked, Review
from kugiri.proofread.text_blocks import DASHED_DATE, TEXT, Block, Sentence, compute_contexts, is_complete_sentence
from kugiri.serialization.model_file import DESERIALIZATION_ERRORS, ModelFile
from kugiri.text.doc import Doc
from kugiri.text.language_detection import detect_language
from kugiri.text.normalization import HAN, KANA
from kugiri.util.files import FilePath
from kugiri.util.validation import ensure_str

BUNDLED_MODEL_PATHS = {
    language: Path(__file__).parents[1] / "models" / f"proofread-{language}.kugiri" for language in ("ja", "zh")
}
# Limits, in characters.
MAX_DOCUMENT_LENGTH = 10_000_000
MAX_SENTENCE_LENGTH = 10_000
# Characters. In a document this short, Han alone may be Japanese, and kana may be a quotation in Chinese.
MAX_AMBIGUOUS_LANGUAGE_LENGTH = 60
# Sentences from which the language is detected.
LANGUAGE_SAMPLE_SIZE = 200
# Characters. A longer line of a paragraph is classified even without final punctuation.
MAX_FRAGMENT_LENGTH = 20
# The user's words do not suppress these kinds of finding.
UNSUPPRESSED_FINDING_KINDS = ("date", "weekday", "era")


class LocatedSentence(NamedTuple):
    """A sentence with its block, and its offset in the block."""

    block: Block
    offset: int
    sentence: Sentence

    def map_to_source(self, start: int, end: int) -> tuple[int, int]:
        return self.block.map_to_source(self.offset + start, self.offset + end)

    def overlaps_link(self, start: int, end: int) -> bool:
        links = self.block.link_spans
        index = bisect_right(links, self.offset + start, key=lambda link: link.stop)
        return index < len(links) and links[index].start < self.offset + end


@cache
def get_error_detector(language: str) -> ErrorDetector:
    return ErrorDetector(ModelFile.open(BUNDLED_MODEL_PATHS[language]), language)


def open_model_file(model: FilePath | ModelFile) -> ModelFile:
    if isinstance(model, ModelFile):
        return model
    path = BUNDLED_MODEL_PATHS.get(model, Path(model)) if isinstance(model, str) else Path(model)
    if not path.exists():
        raise ModelError(f"there is no proofreading model at {model}; model must be ja, zh or the path of one")
    return ModelFile.open(path)


def load_classifier(file: ModelFile, backend: str) -> SentenceClassifier:
    if backend == LINEAR_BACKEND:
        return LinearClassifier(file)
    from kugiri.proofread.classifier.transformer import TransformerClassifier

    return TransformerClassifier(file)


def is_checkable(text: str) -> bool:
    return bool(HAN.search(text) or KANA.search(text) or DASHED_DATE.search(text))


def is_classifiable(sentence: Sentence) -> bool:
    """The classifier is trained on complete sentences, so it does not apply to headings, cells and short items."""
    return is_complete_sentence(sentence) or (sentence.kind == TEXT and len(sentence.text) > MAX_FRAGMENT_LENGTH)


def explain_level(
    nlp: Analyzer,
    doc: Doc,
    located: LocatedSentence,
    compute_saliency: SaliencyFunction,
    index: int,
    level: int,
    as_phrases: bool,
) -> list[Highlight]:
    """Return the most salient phrases of sentence `index`, or all its tokens, with offsets in the document."""
    saliency = compute_saliency(index, level)
    if as_phrases:
        highlights = find_highlights(nlp, doc, saliency.tolist())
    else:
        weights = (saliency - saliency.min()) / (saliency.max() - saliency.min() or 1)
        highlights = [Highlight(*span, weight) for span, weight in zip(doc.offsets, weights.tolist(), strict=True)]
    return [Highlight(*located.map_to_source(start, end), weight) for start, end, weight in highlights]


class Checker:
    """Ranks a document's sentences by their need for checking, and finds likely errors. It is thread-safe.

    Args:
        model: "ja", "zh", or the path of a model from `train`.
        words: Words that are never reported as typos or spelling variants.

    Attributes:
        language: The language of the model.
        strength: The model's metrics on held-out pages (`roc_auc`, `top_fifth`, `sentences`), if they were measured.

    Raises:
        ModelError: If `model` does not exist, is not a proofreading model, or is damaged.
    """

    def __init__(self, model: FilePath | ModelFile, words: Iterable[str] = ()) -> None:
        self.model = model
        self.words = [word for word in dict.fromkeys(words) if word]
        self.file = file = open_model_file(model)
        if "levels.config" not in file.keys:
            raise ModelError(
                f"{file.name} is not a proofreading model; use ja, zh, or a model from kugiri proofread train"
            )
        config = file.get_json("levels.config")
        try:
            self.language: str = config["language"]
            if self.language not in BUNDLED_MODEL_PATHS:
                raise ValueError(f"unsupported language {self.language!r}")
            self.nlp = load(self.language)
            self.calibration = Calibration(float(config["slope"]), [float(config["shifts"][level]) for level in LEVELS])
            metrics = config["strength"]
            self.strength = {name: float(value) for name, value in metrics.items()} if metrics else None
            self.classifier = load_classifier(file, config["backend"])
        except KugiriError:
            raise
        except DESERIALIZATION_ERRORS as error:
            raise file.make_corruption_error(f"its sentence classifier is invalid ({error})") from None

    def __call__(self, text: str, *, markdown: bool = True) -> Review:
        """Check a document.

        Args:
            text: The document.
            markdown: Whether `text` is Markdown. If false, each line is a paragraph, and only URLs are skipped.

        Returns:
            The results for each Japanese or Chinese sentence.

        Raises:
            KugiriError: If the document or a sentence is too long, or is not in the model's language.
        """
        text = ensure_str(text)
        if len(text.removesuffix("\n")) > MAX_DOCUMENT_LENGTH:
            raise KugiriError(
                f"a document has at most {MAX_DOCUMENT_LENGTH:,} characters, not {len(text):,}; check it in parts"
            )
        blocks = extract_markdown_blocks(text) if markdown else extract_plain_blocks(text)
        all_sentences = [LocatedSentence(block, *item) for block in blocks for item in block.split_sentences()]
        self.check_language([located.sentence.text for located in all_sentences])
        all_contexts = compute_contexts([located.sentence for located in all_sentences])
        sentences = []
        contexts = []
        review = Review(text, self.language, [], self.strength)
        for located, context in zip(all_sentences, all_contexts, strict=True):
            if not is_checkable(located.sentence.text):
                continue
            if len(located.sentence.text) > MAX_SENTENCE_LENGTH:
                line, _ = review.position(located.map_to_source(0, 1)[0])
                raise KugiriError(f"the sentence at line {line} has more than {MAX_SENTENCE_LENGTH:,} characters")
            sentences.append(located)
            contexts.append(context)
        if not sentences:
            return review
        docs = [self.nlp(located.sentence.text) for located in sentences]
        scores, compute_saliency = self.classifier.predict(contexts, docs)
        levels = scores.argmax(axis=1).tolist()
        probabilities = self.calibration.predict_proba(scores).round(4).tolist()
        findings = self.collect_findings(text, sentences, docs)
        for index, located in enumerate(sentences):
            if not is_classifiable(located.sentence):
                levels[index] = KEPT
                probabilities[index] = [1.0, 0.0, 0.0, 0.0]
            start, end = located.map_to_source(0, len(located.sentence.text))
            explain = partial(explain_level, self.nlp, docs[index], located, compute_saliency, index, levels[index])
            sorted_findings = sorted(findings.get(index, ()), key=lambda finding: finding.start)
            review.sentences.append(
                Checked(text[start:end], start, end, levels[index], probabilities[index], sorted_findings, explain)
            )
        return review

    def check_language(self, texts: Sequence[str]) -> None:
        detected = detect_language(texts[:: len(texts) // LANGUAGE_SAMPLE_SIZE + 1])
        if detected not in (None, self.language) and sum(map(len, texts)) > MAX_AMBIGUOUS_LANGUAGE_LENGTH:
            raise KugiriError(
                f"the document seems to be in {detected}, but the model is for {self.language}; use -m {detected}"
            )

    def collect_findings(
        self, text: str, sentences: Sequence[LocatedSentence], docs: Sequence[Doc]
    ) -> dict[int, list[Finding]]:
        """Return the findings by sentence index, with offsets in the document `text`."""
        findings = defaultdict(list)
        detector = get_error_detector(self.language)
        for index, finding in detector.find_errors([located.sentence for located in sentences], docs):
            located = sentences[index]
            if located.overlaps_link(finding.start, finding.end) or self.overlaps_user_word(located.sentence, finding):
                continue
            start, end = located.map_to_source(finding.start, finding.end)
            # Applying a suggestion to a span that contains markup would break the markup.
            contains_markup = text[start:end] != located.sentence.text[finding.start : finding.end]
            suggestion = None if contains_markup else finding.suggestion
            findings[index].append(finding._replace(start=start, end=end, suggestion=suggestion))
        return findings

    def overlaps_user_word(self, sentence: Sentence, finding: Finding) -> bool:
        """Whether `finding` is about spelling and overlaps one of `words`."""
        if finding.kind in UNSUPPRESSED_FINDING_KINDS:
            return False
        return any(
            word in sentence.text[max(finding.start - len(word) + 1, 0) : finding.end + len(word) - 1]
            for word in self.words
        )

    def __reduce__(self) -> tuple[Callable[..., "Checker"], tuple[object, list[str]]]:
        return restore, (self.model if self.model in BUNDLED_MODEL_PATHS else bytes(self.file.data), self.words)


def restore(model: str | bytes, words: list[str]) -> Checker:
    """Unpickle a `Checker`. Stored pickles refer to this function by name."""
    return Checker(model if isinstance(model, str) else ModelFile(model, "the pickled model"), words)
