"""Pinyin from CC-CEDICT, and rules that label a tagged corpus with it."""

import re
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path

from data_sources import CEDICT_ROW, read_utf8_lines

from kugiri import Doc, Entry, Lexicon

SYLLABLE = re.compile("([a-zü]+)([1-5])")
# The vowel that takes the tone mark.
NUCLEUS = re.compile("[ae]|o(?=u)|[iouü](?![aeiouü])|^[mn](?=g?$)")
TONES = "\u0304\u0301\u030c\u0300"
MINOR_GLOSS = re.compile(r"variant of|^see |^used in |^surname |^\(?(archaic|old|literary|dialect|Tw)\b|^CL:|^abbr")
# How a character is read as a word of its own: first by default, then with some parts of speech.
STANDALONE_READING_TABLE = """
    的 de; 地 dì SCONJ de; 得 de VERB dé AUX děi; 了 le VERB liǎo; 着 zhe VERB zháo; 过 guò; 不 bù; 个 gè; 们 men;
    长 cháng PART zhǎng VERB zhǎng; 为 wéi ADP wèi; 还 hái VERB huán; 都 dōu NOUN dū PART dū PROPN dū;
    只 zhǐ NOUN zhī; 行 xíng NOUN háng; 重 zhòng ADV chóng; 种 zhǒng VERB zhòng; 数 shù VERB shǔ; 教 jiào VERB jiāo;
    曾 céng PROPN zēng; 处 chù VERB chǔ; 干 gàn ADJ gān; 弹 dàn VERB tán; 藏 zàng VERB cáng;
    传 chuán NOUN zhuàn PART zhuàn; 量 liàng VERB liáng; 单 dān PROPN shàn; 解 jiě PROPN xiè; 仇 chóu PROPN qiú;
    朴 pǔ PROPN piáo; 查 chá; 率 lǜ VERB shuài; 将 jiāng NOUN jiàng; 应 yīng VERB yìng; 曲 qǔ; 调 diào; 背 bèi;
    少 shǎo; 难 nán; 当 dāng; 系 xì; 省 shěng; 和 hé; 与 yǔ; 没 méi; 要 yào; 吧 ba; 吗 ma; 呢 ne; 啊 a; 啦 la; 么 me;
    哪 nǎ; 那 nà; 谁 shuí; 便 biàn; 更 gèng; 间 jiān; 倒 dǎo ADV dào; 假 jiǎ NOUN jià; 著 zhe VERB zhù; 子 zǐ;
    头 tóu; 几 jǐ; 差 chà; 空 kōng; 发 fā; 结 jié; 卷 juàn VERB juǎn; 转 zhuǎn; 片 piàn; 会 huì
"""
STANDALONE_READINGS = {
    char: dict(zip([None, *rest[::2]], [default_reading, *rest[1::2]], strict=True))
    for char, default_reading, *rest in map(str.split, STANDALONE_READING_TABLE.split(";"))
}


def add_tone_mark(syllable: str) -> str:
    """A syllable such as lu:4 with its tone as a mark."""
    syllable = syllable.replace("u:", "ü")
    match = SYLLABLE.fullmatch(syllable.lower())
    if not match:
        return syllable
    tone = TONES[int(match[2]) - 1 : int(match[2])]
    return unicodedata.normalize("NFC", NUCLEUS.sub(lambda vowel: vowel[0] + tone, match[1], count=1))


def build_reading_lexicon(data_directory: Path, jieba_lexicon: Lexicon, simplified: dict[str, str]) -> Lexicon:
    """Each word's readings, the one with the most glosses first; and each character's inside words and names."""
    weights: dict[str, Counter[str]] = defaultdict(Counter)
    internal_counts: dict[str, Counter[str]] = defaultdict(Counter)
    final_counts: dict[str, Counter[str]] = defaultdict(Counter)
    surnames, kinds = {}, {}
    for match in filter(
        None, map(CEDICT_ROW.fullmatch, read_utf8_lines(data_directory / "open/zh/lexicon-cedict/cedict_ts.u8.xz"))
    ):
        syllables, glosses = [add_tone_mark(syllable) for syllable in match[3].split()], match[4].split("/")
        for word in {match[1], match[2]}:
            weight = sum(0.1 if MINOR_GLOSS.search(gloss) else 1 for gloss in glosses)
            reading, is_name = " ".join(syllables), match[3][0].isupper()
            weights[word][reading] += weight * (0.5 if is_name else 1)
            kind = "PROPN" if is_name else "VERB" if all(gloss.startswith("to ") for gloss in glosses[:2]) else "word"
            kinds[word, reading] = kind if len(word) > 1 and kinds.get((word, reading), kind) == kind else "word"
            if len(word) == 1 and glosses[0].startswith("surname"):
                surnames[word] = syllables[0]
            elif len(word) == len(syllables) > 1:
                count = (jieba_lexicon[match[2]].frequency or 1) if match[2] in jieba_lexicon else 1
                for char, syllable in zip(word, syllables, strict=True):
                    internal_counts[char][syllable] += count**0.25
                final_counts[word[-1]][syllables[-1]] += 1
    entries = [Entry(char, 0, "name", None, reading) for char, reading in surnames.items()]
    for word, reading_weights in weights.items():
        if len(word) == 1:
            reading_weights.update(
                {reading: 5 * count for reading, count in internal_counts[word].items() if reading in reading_weights}
            )
            entries.append(Entry(word, 0, "bound", None, reading_weights.most_common(1)[0][0]))
            if last := [
                pronunciation
                for pronunciation, _ in final_counts[word].most_common(1)
                if pronunciation in reading_weights and pronunciation != entries[-1].reading
            ]:
                entries.append(Entry(word, 0, "final", None, last[0]))
            reading_by_pos = STANDALONE_READINGS.get(simplified.get(word, word), {})
            if reading_by_pos.get(None) in reading_weights:
                reading_weights[reading_by_pos[None]] = 2 * reading_weights.total()
            entries += (
                Entry(word, 1, pos, None, pronunciation)
                for pos, pronunciation in reading_by_pos.items()
                if pos and pronunciation in reading_weights
            )
        if not word.isascii():
            entries += (
                Entry(
                    word, 1 + int(100 * reading_weights[pronunciation]), kinds[word, pronunciation], None, pronunciation
                )
                for pronunciation in reading_weights
            )
    return Lexicon(sorted(entries, key=lambda entry: (entry.word, entry.reading)))


def label_readings(doc: Doc, readings: Lexicon) -> list[str | None]:
    """Model-labelled readings of a tagged sentence: by the rules above, or else a word's commonest that fits."""
    labels = []
    for token in doc:
        reading_by_pos = STANDALONE_READINGS.get(token.text)
        if reading_by_pos:
            labels.append(reading_by_pos.get(token.pos, reading_by_pos[None]) if token.pos else None)
        elif token.text in readings and token.pos:
            entries = [entry for entry in readings.get_homographs(token.text) if entry.frequency]
            best = min(entries, key=lambda entry: (entry.pos != token.pos, entry.pos == "VERB"), default=None)
            labels.append(best and best.reading)
        else:
            labels.append(None)
    return labels
