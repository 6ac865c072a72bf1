"""Running all detectors over a document."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from kugiri.analyzer import load
from kugiri.proofread.findings.dates import DateChecker
from kugiri.proofread.findings.finding import Finding, create_finding
from kugiri.proofread.findings.spelling_variants import find_minority_spellings
from kugiri.proofread.findings.typo_detector import Typo, TypoDetector
from kugiri.proofread.text_blocks import Sentence, is_complete_sentence
from kugiri.serialization.model_file import ModelFile
from kugiri.text.doc import Doc

# The other kinds of edit are reported as "typo".
FINDING_KIND_BY_EDIT_KIND = {"homophone": "homophone", "insert": "dropped", "repeat": "doubled"}
# Characters. Shorter text is searched for typos only if it is a complete sentence.
MIN_FRAGMENT_LENGTH = 12


class ErrorDetector:
    """The date, spelling and typo detectors of one language. They do not depend on the sentence classifier."""

    def __init__(self, file: ModelFile, language: str) -> None:
        self.language = language
        self.date_checker = DateChecker(language)
        self.typo_detector = TypoDetector(file, load(language))
        self.canonical_spellings = file.get_json("spellings.words")

    def find_errors(self, sentences: Sequence[Sentence], docs: Sequence[Doc]) -> Iterator[tuple[int, Finding]]:
        """Yield each finding with the index of its sentence. Its offsets refer to that sentence."""
        for index, doc in enumerate(docs):
            for finding in self.date_checker.find_errors(doc.text):
                yield index, finding
        for index, token, spelling in find_minority_spellings(docs, self.canonical_spellings):
            yield index, create_finding("spelling", self.language, docs[index].text, token.start, token.end, spelling)
        normalized_texts = [self.typo_detector.normalizer.normalize(sentence.text) for sentence in sentences]
        searched_indices = [
            index
            for index, sentence in enumerate(sentences)
            if is_complete_sentence(sentence) or len(sentence.text) >= MIN_FRAGMENT_LENGTH
        ]
        for index, typo in self.typo_detector.find_typos(normalized_texts, searched_indices):
            yield index, self.create_typo_finding(docs[index], typo)

    def create_typo_finding(self, doc: Doc, typo: Typo) -> Finding:
        """Map `typo` to the original text, and extend it to whole words so that its message is readable."""
        normalizer = self.typo_detector.normalizer
        offsets = normalizer.compute_offsets(doc.text)
        edit_start = offsets[typo.start]
        edit_end = offsets[typo.end - 1] + 1 if typo.end > typo.start else edit_start
        # Characters of context to include on each side.
        if typo.kind == "homophone":
            left_margin, right_margin = 0, 0
        elif typo.kind == "repeat":
            left_margin, right_margin = typo.end - typo.start, 0
        else:
            left_margin, right_margin = 1, 1
        token_starts = doc.token_offset_view[::2]
        token_ends = doc.token_offset_view[1::2]
        first_token = max(bisect_right(token_starts, offsets[max(typo.start - left_margin, 0)]) - 1, 0)
        last_token = bisect_left(token_starts, edit_end + right_margin) - 1
        start = token_starts[first_token]
        end = max(token_ends[last_token], edit_end)
        replacement = normalizer.denormalize(typo.replacement, doc.text)
        suggestion = doc.text[start:edit_start] + replacement + doc.text[edit_end:end]
        kind = FINDING_KIND_BY_EDIT_KIND.get(typo.kind, "typo")
        return create_finding(kind, self.language, doc.text, start, end, suggestion)
