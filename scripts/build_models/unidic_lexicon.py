"""UniDic, from unidic-lite's `sys.dic`."""

import re
import struct
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from kugiri import Doc, Entry, Lexicon
from kugiri.formats.dictionaries import convert_cost

# The indices of UniDic's features.
ORTH = 8
ORTH_BASE = 10
ORIGIN = 12
KANA = 17
KANJI = re.compile("[㐀-鿿豈-﫿]+")
# No reading begins with one of these.
NON_INITIAL_KANA = "ャュョァィゥェォッンー"
# UniDic reads these as から, even in a telephone number.
DASHES = frozenset("-‐−－―—")
UNVOICED = str.maketrans("パピプペポ", "ハヒフヘホ")


def read_entries() -> Iterator[tuple[list[str], int | None]]:
    """Each entry's features, and its cost as a count."""
    import unidic_lite

    data = (Path(unidic_lite.DICDIR) / "sys.dic").read_bytes()
    trie_size, tokens_size = struct.unpack_from("<2I", data, 24)
    token = np.dtype([("ids", "<u2", 3), ("cost", "<i2"), ("features", "<u4"), ("compound", "<u4")])
    tokens = np.frombuffer(data, token, tokens_size // token.itemsize, 72 + trie_size)
    features = data[72 + trie_size + tokens_size :]
    for cost, start in zip(tokens["cost"].tolist(), tokens["features"].tolist(), strict=True):
        cells = features[start : features.index(b"\0", start)].decode().split(",")
        if cells[ORTH].strip() and '"' not in cells[ORTH]:
            yield cells, convert_cost(str(cost))


def build_segmenter_lexicon() -> Lexicon:
    """For the segmenter. An inflected word's form predicts the next word better than its subclass does."""
    return Lexicon(
        Entry(cells[ORTH], count, cells[0] + "-" + (cells[5][:2] if cells[5] else cells[1] + cells[2][:2]))
        for cells, count in read_entries()
    )


def format_tag(cells: Iterable[str | None]) -> str:
    """The tag that UD Japanese GSD makes of UniDic's first five features."""
    return "-".join(cell for cell in list(cells)[:5] if cell and cell != "*")


def build_form_lexicons() -> list[Lexicon]:
    """Every entry with its tag, form, lemma and reading; and how each kanji is read in compounds and in names."""
    entries, pairs = [], {"bound": set(), "name": set()}
    for cells, count in read_entries():
        word, reading = cells[ORTH], cells[KANA].strip("*")
        form = "-" + cells[5].replace("-", "") if cells[5].strip("*") else ""
        reading = word if word in DASHES else reading
        entries.append(Entry(word, count, format_tag(cells) + form, cells[ORTH_BASE], reading or word))
        if len(word) == 2 and KANJI.fullmatch(word) and cells[ORIGIN] in ("漢", "固"):
            pairs["bound" if cells[ORIGIN] == "漢" else "name"].add((word, reading))
    bound = (
        Entry(kanji, 0, kind, None, reading)
        for kind in pairs
        for kanji, reading in estimate_kanji_readings(pairs[kind]).items()
    )
    return [Lexicon(entries), Lexicon(bound)]


def estimate_kanji_readings(pairs: set[tuple[str, str]]) -> dict[str, str]:
    """Each kanji's commonest reading in words of two, by expectation maximization over where a reading divides."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for _ in range(4):
        next_counts: dict[str, Counter[str]] = defaultdict(Counter)
        for (first, second), reading in sorted(pairs):
            splits = [
                (reading[:offset], reading[offset:])
                for offset in range(1, len(reading))
                if reading[offset] not in NON_INITIAL_KANA
            ]
            weights = [
                (counts[first][first_reading] + 0.01) * (counts[second][second_reading] + 0.01)
                for first_reading, second_reading in splits
            ]
            for (first_reading, second_reading), weight in zip(splits, weights, strict=True):
                next_counts[first][first_reading] += (
                    weight / sum(weights) * (0.01 if first_reading.endswith("ッ") else 1)
                )
                next_counts[second][second_reading.translate(UNVOICED)] += weight / sum(weights)
        counts = next_counts
    return {kanji: reading_counts.most_common(1)[0][0] for kanji, reading_counts in counts.items()}


def drop_kana_lemmas(doc: Doc) -> Doc:
    """GSD spells a few lemmas in kana whatever the word is, as みる for 見. Those are left to the dictionary."""
    lemmas = [None if KANJI.search(word.text) and not KANJI.search(word.lemma or "") else word.lemma for word in doc]
    return Doc(doc.text, doc.gaps, {**doc.annotations, "lemma": lemmas}, one_sentence=True)


def segment_with_mecab(texts: Iterable[str]) -> list[Doc]:
    """Model-labelled documents: the minimum-cost path through UniDic, as MeCab finds it."""
    import fugashi

    tagger = fugashi.Tagger("-Owakati")
    return [Doc.from_words(tagger.parse(text).split(), text=text) for text in texts if "\0" not in text]


def annotate_verb_readings(texts: Iterable[str]) -> Iterator[Doc]:
    """Model-labelled documents: MeCab's words, with its readings of the verbs that are spelled with kanji."""
    import fugashi

    tagger = fugashi.Tagger()
    for text in texts:
        words = [word for word in tagger(text) if word.surface.strip()]
        readings = [
            word.feature.kana if word.feature.pos1 == "動詞" and KANJI.match(word.surface) else None for word in words
        ]
        yield Doc.from_words([word.surface.strip() for word in words], {"reading": readings}, text=text)
