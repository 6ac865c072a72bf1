"""Reading the public data that the bundled models are trained on."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import chinese_treebank

import kugiri
from kugiri import Doc, Entry, Lexicon
from kugiri.util.files import read_lines

CEDICT_ROW = re.compile(r"(\S+) (\S+) \[([^]]+)\] /(.*)/")
# What the gloss of a name shows it to be. The first that matches counts.
NAME_GLOSS_PATTERNS = {
    "person": r"^[^/]*\((c\. ?)?-?\d{2,4}\??( ?BC)?-|\(name\)|surname"
    r"|(?i:emperor|poet|writer|politician|singer|author)",
    "organisation": r"(?i)universit|company|corporation|party\b|bank\b|association|institute|agency|brand|army"
    r"|ministry",
    "place": r"(?i)\b(county|city|town(ship)?|district|province|prefecture|river|mountains?|islands?|lake|capital"
    r"|region)\b",
    "other": r"(?i)language|ethnic|dynasty|festival|\bwar\b|novel|book",
}
TREEBANK_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


def read_utf8_lines(path: Path) -> Iterator[str]:
    return read_lines(path, "utf-8")


def split_sentences(texts: Iterable[str]) -> list[str]:
    """The distinct sentences of raw texts."""
    sentences = (sentence.text for text in texts for sentence in Doc(text).sentences)
    return [sentence for sentence in dict.fromkeys(sentences) if len(sentence) > 3]


def read_gcdt(data_directory: Path, split: str) -> list[list[str]]:
    """GCDT's sentences, with the brackets that it spells as the Penn Treebank does."""
    paths = sorted((data_directory / "open/zh/gcdt").glob(f"{split}_*.txt"))
    docs = (doc for path in paths for doc in kugiri.read_corpus(path, "words", encoding="utf-8"))
    return [[TREEBANK_BRACKETS.get(word, word) for word in doc.words] for doc in docs]


def read_chinese_treebank(data_directory: Path, split: str) -> list[Doc]:
    """A split of UD Chinese GSDSimp with UNER's entities: the current release if it is there, or else 1.4 converted."""
    directory = data_directory / "open/zh"
    current = next(directory.glob(f"ud-gsdsimp/*-{split}.conllu*"), None)
    entity_docs = kugiri.read_corpus(next(directory.glob(f"uner-gsdsimp/*-{split}.iob2*")))
    entities = {"".join(doc.words): doc for doc in entity_docs}
    docs = []
    for doc in kugiri.read_corpus(current or next(directory.glob(f"ud-gsdsimp-v1/*-{split}.conllu*"))):
        entity_doc = entities.get("".join(doc.words))
        docs.append(
            chinese_treebank.add_entities(
                doc if current else chinese_treebank.convert_to_version_2(doc, entity_doc), entity_doc
            )
        )
    return docs


def convert_to_natural_words(data_directory: Path, docs: list[Doc]) -> list[Doc]:
    standard = chinese_treebank.SegmentationStandard(read_gcdt(data_directory, "train"))
    return [
        chinese_treebank.project_annotations(doc, chinese_treebank.merge_natural_words(doc, standard)) for doc in docs
    ]


def read_japanese_treebank(data_directory: Path, split: str) -> list[Doc]:
    return list(kugiri.read_corpus(data_directory / f"open/ja/ud-gsd/ja_gsd-ud-{split}.ne.conllu.xz"))


def read_kyoto_corpus(data_directory: Path, corpus: str, split: str) -> list[Doc]:
    return list(kugiri.read_corpus(next((data_directory / "open/ja" / corpus).glob(f"{split}.knp*"))))


def read_english_treebank(data_directory: Path, split: str) -> list[Doc]:
    return list(kugiri.read_corpus(data_directory / f"open/en/ud-ewt/en_ewt-ud-{split}.conllu.xz"))


def read_cedict(data_directory: Path) -> list[list[str]]:
    """Each entry's traditional form, simplified form, and first pinyin syllable."""
    rows = read_utf8_lines(data_directory / "open/zh/lexicon-cedict/cedict_ts.u8.xz")
    return [row.replace("[", "", 1).split()[:3] for row in rows if row and not row.startswith("#")]


def build_simplified_forms(entries: list[list[str]]) -> dict[str, str]:
    """Each traditional character's usual simplified form, and the same for quotation marks."""
    form_counts: dict[str, Counter[str]] = defaultdict(Counter)
    for traditional, simplified, _ in entries:
        for old, new in zip(traditional, simplified, strict=False):
            form_counts[old][new] += 1
    forms = {old: counts.most_common(1)[0][0] for old, counts in form_counts.items()}
    # Taiwan writes 著 for both 著 and 着; the rest are forms of Hong Kong and Taiwan that the dictionary lacks.
    forms |= dict(zip("著「」『』裏綫衞爲峯羣牀麪‧•・", "着“”‘’里线卫为峰群床面···", strict=True))
    return {old: forms.get(new, new) for old, new in forms.items() if old != new}


def build_simplification_table(data_directory: Path) -> dict[int, str]:
    return str.maketrans(build_simplified_forms(read_cedict(data_directory)))


def read_chinese_gazetteers(data_directory: Path) -> list[Lexicon]:
    """For the components above the segmenter: CC-CEDICT's names and THUOCL's terms by their kind, and jieba's tags."""
    names, common_words = [], []
    for row in read_utf8_lines(data_directory / "open/zh/lexicon-cedict/cedict_ts.u8.xz"):
        if match := CEDICT_ROW.fullmatch(row):
            if match[3][0].isupper() and len(match[2]) > 1:
                kind = next(
                    (kind for kind, pattern in NAME_GLOSS_PATTERNS.items() if re.search(pattern, match[4])), "name"
                )
                names.append(Entry(match[2], pos=kind))
            else:
                common_words.append(Entry(match[2], pos="verb" if match[4].startswith("to ") else None))
    terms = (
        Entry(cells[0], pos=path.name.partition(".")[0])
        for path in sorted((data_directory / "open/zh/lexicon-thuocl").glob("THUOCL_*"))
        for cells in map(str.split, read_utf8_lines(path))
        if cells
    )
    jieba_lexicon = kugiri.read_words(data_directory / "open/zh/lexicon-jieba/dict.txt.xz", encoding="utf-8")
    return [Lexicon(names), jieba_lexicon, Lexicon(terms), Lexicon(common_words)]


def read_chinese_lexicons(data_directory: Path) -> list[Lexicon]:
    """jieba's words, CC-CEDICT's common words and its names, and THUOCL's terms."""
    entries = read_cedict(data_directory)
    terms = (
        line.split()
        for path in sorted((data_directory / "open/zh/lexicon-thuocl").glob("THUOCL_*"))
        for line in read_utf8_lines(path)
    )
    return [
        kugiri.read_words(data_directory / "open/zh/lexicon-jieba/dict.txt.xz", encoding="utf-8"),
        Lexicon(word for *forms, pinyin in entries if not pinyin[0].isupper() for word in forms),
        Lexicon(word for *forms, pinyin in entries if pinyin[0].isupper() for word in forms),
        Lexicon(cells[0] for cells in terms if cells),
    ]


def read_chinese_passages(data_directory: Path, *names: str) -> list[str]:
    """Wikipedia, and the raw text in these other directories."""
    directory = data_directory / "open/zh"
    texts = [
        json.loads(row)["text"]
        for path in sorted(directory.glob("raw-wikipedia/*.xz"))
        for row in read_utf8_lines(path)
    ]
    for name in names:
        texts += [
            row
            for path in sorted(directory.glob(f"{name}/*.txt*"))
            if path.stem != "LICENSE"
            for row in read_utf8_lines(path)
        ]
    return texts


def read_chinese_raw_text(data_directory: Path) -> list[str]:
    """Encyclopedia text in both scripts, dialogue, everyday sentences and some law."""
    directory = data_directory / "open/zh"
    texts = read_chinese_passages(data_directory, "raw-cmrc2018", "raw-drcd", "raw-kdconv")
    texts += [row.split("\t")[1] for row in read_utf8_lines(directory / "raw-tatoeba/cmn.txt.xz")]
    return split_sentences(texts) + split_sentences(read_utf8_lines(directory / "raw-laws/laws.md.xz"))[::6]


def read_chinese_silver_texts(data_directory: Path) -> list[str]:
    """All the encyclopedia text and a sixth of the rest, in simplified characters."""
    forms = build_simplification_table(data_directory)
    encyclopedia = split_sentences(
        text.translate(forms) for text in read_chinese_passages(data_directory, "raw-cmrc2018", "raw-drcd")
    )
    encyclopedia_texts = set(encyclopedia)
    raw_texts = (text.translate(forms) for text in read_chinese_raw_text(data_directory))
    other_texts = [text for text in raw_texts if text not in encyclopedia_texts]
    return encyclopedia + other_texts[::6]


def annotate_dictionary_words(
    texts: Iterable[str], jieba_lexicon: Lexicon, common: Lexicon, gold: list[Doc]
) -> Iterator[Doc]:
    """Model-labelled partial annotation of words that the small gold corpora do not contain.

    A word is annotated where the most probable path through jieba's counts takes it, if CC-CEDICT agrees that it is
    a word, and it is an idiom or a pair of characters that are never adjacent in `gold`.
    """
    import jieba

    gold_bigrams = {doc.text[i : i + 2] for doc in gold for i in range(len(doc.text))}
    for text in texts:
        gaps = bytearray(len(text) + 1)
        for word, start, end in jieba.tokenize(text, HMM=False):
            tag = jieba_lexicon[word].pos if word in jieba_lexicon and word in common else None
            is_new_pair = len(word) == 2 and word not in gold_bigrams and tag not in (None, "m", "q", "mq", "r")
            if is_new_pair or (len(word) == 4 and tag == "i"):
                gaps[start : end + 1] = Doc.from_words([word]).gaps
        if any(gaps):
            yield Doc(text, gaps)


def read_japanese_passages(data_directory: Path) -> list[str]:
    """Encyclopedia text."""
    names = json.loads("".join(read_utf8_lines(data_directory / "open/ja/stockmark-ner/ner.json.xz")))
    return [
        *read_utf8_lines(data_directory / "open/ja/raw-wikipedia/paragraphs.txt.xz"),
        *(record["text"] for record in names),
    ]


def read_japanese_silver_texts(data_directory: Path) -> list[str]:
    """Encyclopedia text and a little chat."""
    return (
        split_sentences(read_japanese_passages(data_directory))
        + split_sentences(read_utf8_lines(data_directory / "open/ja/raw-chat/utterances.txt.xz"))[::60]
    )


def read_japanese_raw_text(data_directory: Path) -> list[str]:
    """Encyclopedia text, chat and everyday sentences."""
    directory, texts = data_directory / "open", read_japanese_passages(data_directory)
    texts += list(read_utf8_lines(directory / "ja/raw-chat/utterances.txt.xz"))[::3]
    return split_sentences(texts + read_tanaka(data_directory, "ja"))


def read_tanaka(data_directory: Path, language: str) -> list[str]:
    """Everyday sentences in "en" or "ja"."""
    return [
        row.split("\t")[1 if language == "ja" else 0]
        for row in read_utf8_lines(data_directory / "open/parallel/tanaka/en-ja.tsv.xz")
    ]
