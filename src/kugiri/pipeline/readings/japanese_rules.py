"""Japanese readings that follow rules: kana, letters, numbers, and numbers with their counters."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from kugiri.pipeline.form_selection.dictionary import normalize_key
from kugiri.text.doc import Doc
from kugiri.text.kana import to_katakana
from kugiri.text.numerals import parse_numeral

VOICED_KANA = "ガギグゲゴザジズゼゾダヂヅデドバビブベボパピプペポ"
KANA_PATTERN = re.compile("[ぁ-ゔァ-ヴー]+")
LETTER_READINGS = dict(
    zip(
        "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
        "エー ビー シー ディー イー エフ ジー エイチ アイ ジェー ケー エル エム エヌ オー ピー キュー アール エス"
        " ティー ユー ブイ ダブリュー エックス ワイ ゼット".split(),
        strict=True,
    )
)
DIGIT_READINGS = "ゼロ イチ ニ サン ヨン ゴ ロク ナナ ハチ キュウ".split()
UNIT_READINGS = {"千": "セン", "百": "ヒャク", "十": "ジュウ"}
MYRIAD_READINGS = ("", "マン", "オク", "チョウ")
NUMBER_SOUND_CHANGES = {
    "サンヒャク": "サンビャク",
    "ロクヒャク": "ロッピャク",
    "ハチヒャク": "ハッピャク",
    "サンセン": "サンゼン",
    "ハチセン": "ハッセン",
    "イチチョウ": "イッチョウ",
    "ハチチョウ": "ハッチョウ",
    "ジュウチョウ": "ジュッチョウ",
}
NUMBER_SOUND_CHANGE_PATTERN = re.compile("|".join(NUMBER_SOUND_CHANGES))
KANJI_TO_DIGITS = str.maketrans("〇一二三四五六七八九", "0123456789")
NUMBER_PATTERN = re.compile(r"([0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.([0-9]+))?")
KANJI_NUMBER_PATTERN = re.compile("([1-9]?千)?([1-9]?百)?([1-9]?十)?([1-9])?")
NUMERAL_RUN_PATTERN = re.compile(
    "(?:[0-9０-９〇一二三四五六七八九十百千万億兆何]++|(?<=[0-9０-９])[.,．，](?=[0-9０-９]))++"
)
MONTH_PATTERN = re.compile(r"(?<![ヶかカヵケ箇])月\s?$")
FRACTION_PATTERN = re.compile("分の[0-9０-９一二三四五六七八九十]")
NUMERAL_WORD_READINGS = {"万": "マン", "億": "オク", "兆": "チョウ", "何": "ナン"}

# The native numerals, before つ and before 日.
NATIVE_NUMERAL_READINGS = dict(enumerate("ヒト フタ ミッ ヨッ イツ ムッ ナナ ヤッ ココノ".split(), 1))
DAY_NUMERAL_READINGS = dict(enumerate("フツ ミッ ヨッ イツ ムイ ナノ ヨウ ココノ トオ".split(), 2)) | {20: "ハツ"}
COUNTER_READINGS = dict(
    pair.split(":")
    for pair in """
    本:ホン 匹:ヒキ 杯:ハイ 分:フン 分間:フンカン 発:ハツ 泊:ハク 歩:ホ 編:ヘン 票:ヒョウ 品:ヒン 敗:ハイ 百:ヒャク
    個:コ 回:カイ 階:カイ 件:ケン 軒:ケン 巻:カン 期:キ 機:キ 基:キ 曲:キョク 局:キョク 区:ク 校:コウ 戸:コ 級:キュウ
    球:キュウ 県:ケン 国:コク 箇所:カショ ヶ所:カショ か所:カショ カ所:カショ ヶ月:カゲツ か月:カゲツ カ月:カゲツ
    ヵ月:カゲツ ヶ国:カコク か国:カコク カ国:カコク 歳:サイ 才:サイ 冊:サツ 週:シュウ 週間:シュウカン 周:シュウ
    周年:シュウネン 種:シュ 種類:シュルイ 章:ショウ 勝:ショウ 色:ショク 社:シャ 世紀:セイキ 世:セイ 戦:セン 隻:セキ
    席:セキ 節:セツ 層:ソウ 足:ソク 作:サク 千:セン 体:タイ 着:チャク 丁目:チョウメ 兆:チョウ 通:ツウ 点:テン 頭:トウ
    等:トウ 滴:テキ 月:ガツ 時:ジ 時間:ジカン 年:ネン 年間:ネンカン 年度:ネンド 年生:ネンセイ 円:エン 次:ジ 人:ニン
    名:メイ 日:ニチ 日間:ニチカン 日目:ニチメ つ:ツ 枚:マイ 台:ダイ 度:ド 番:バン 号:ゴウ 代:ダイ 位:イ 話:ワ
    箇月:カゲツ ケ月:カゲツ ヵ国:カコク ヵ所:カショ 箱:ハコ 缶:カン 課:カ 桁:ケタ 皿:サラ 片:ヘン 切れ:キレ
    センチ:センチ
    """.split()
)
# By a counter's first character, how the reading of a number's last digit changes before it.
FINAL_DIGIT_CHANGES = {
    "月": {"ヨン": "シ", "ナナ": "シチ", "キュウ": "ク"},
    "時": {"ヨン": "ヨ", "ナナ": "シチ", "キュウ": "ク"},
    "日": {"ナナ": "シチ", "キュウ": "ク"},
    **{counter: {"ヨン": "ヨ"} for counter in "年円次人"},
}
GEMINATED_ENDINGS = {"イチ": "イッ", "ハチ": "ハッ", "ジュウ": "ジュッ", "ロク": "ロッ", "ャク": "ャッ"}
H_ROW = "ハヒフヘホ"
K_ROW = "カキクケコ"
S_AND_T_ROWS = "サシスセソタチツテト"
COUNTERS_VOICED_AFTER_N = "本匹杯百千軒足"
MAX_ACRONYM_LENGTH = 5
# A longer number is read digit by digit.
MAX_NUMBER_DIGITS = 4 * len(MYRIAD_READINGS)


def read_acronym(word: str) -> str | None:
    """Return the letter-by-letter reading of a few capital letters, or None for any other word."""
    if len(word) > MAX_ACRONYM_LENGTH or not set(word) <= LETTER_READINGS.keys():
        return None
    return "".join(LETTER_READINGS[letter] for letter in word)


def read_integer(number: int) -> str:
    parts = []
    for power in reversed(range(len(MYRIAD_READINGS))):
        group = number // 10_000**power % 10_000
        if not group:
            continue
        *digits, ones = map(int, f"{group:04}")
        for digit, unit in zip(digits, UNIT_READINGS.values(), strict=True):
            if digit > 1:
                parts.append(DIGIT_READINGS[digit])
            if digit > 0:
                parts.append(unit)
        if ones:
            parts.append(DIGIT_READINGS[ones])
        parts.append(MYRIAD_READINGS[power])
    reading = NUMBER_SOUND_CHANGE_PATTERN.sub(lambda match: NUMBER_SOUND_CHANGES[match[0]], "".join(parts))
    return reading or DIGIT_READINGS[0]


def read_digits(digits: str) -> str:
    return "".join(DIGIT_READINGS[int(digit)] for digit in digits)


def read_kana_or_number(word: str) -> str | None:
    """Return the reading of kana or of a number in digits, or None. A code such as 007 is read digit by digit."""
    if KANA_PATTERN.fullmatch(word):
        return to_katakana(word)
    match = NUMBER_PATTERN.fullmatch(word)
    if not match:
        return None
    integer_digits = match[1].replace(",", "")
    has_leading_zero = integer_digits[0] == "0" and len(integer_digits) > 1
    if has_leading_zero or len(integer_digits) > MAX_NUMBER_DIGITS:
        reading = read_digits(integer_digits)
    else:
        reading = read_integer(int(integer_digits))
    if match[2]:
        reading, point = read_with_counter("レイ" if integer_digits == "0" else reading, None, "点", is_date=False)
        reading += point + read_digits(match[2])
    return reading


def join_part_readings(parts: Sequence[str]) -> str:
    """Join the parts of a guessed reading. Kana and numbers in them are read, and 々 repeats the previous part."""
    readings: list[str] = []
    for part in parts:
        if part[0] == "々" and readings:
            part = readings[-1] + part[1:]
        readings.append(NUMBER_PATTERN.sub(lambda match: read_kana_or_number(match[0]) or "", to_katakana(part)))
    return "".join(readings)


def parse_integer(word: str) -> int | None:
    """Return the value of an integer in digits or kanji, or None if it is not one or is too long."""
    word = word.translate(KANJI_TO_DIGITS)
    if word.isascii():
        return int(word) if word.isdigit() and len(word) <= MAX_NUMBER_DIGITS else None
    return parse_numeral(word) if KANJI_NUMBER_PATTERN.fullmatch(word) else None


def voice_initial(reading: str) -> str:
    """Return `reading` with its first kana voiced, as ホ to ボ."""
    return chr(ord(reading[0]) + 1) + reading[1:]


def semi_voice_initial(reading: str) -> str:
    """Return `reading` with a first kana of the H row changed to the P row, as ホ to ポ."""
    return chr(ord(reading[0]) + 2) + reading[1:] if reading[0] in H_ROW else reading


def read_with_counter(number: str, value: int | None, counter: str, *, is_date: bool) -> tuple[str, str]:
    """Return the readings of a number and of its counter, after the sound changes between them.

    Args:
        number: The reading of the number alone.
        value: Its value, if it is an integer.
        counter: A key of `COUNTER_READINGS`.
        is_date: Whether the number follows a month.
    """
    reading = COUNTER_READINGS[counter]
    if counter == "つ":
        return NATIVE_NUMERAL_READINGS.get(value or 0, number), reading
    if counter == "人" and value in (1, 2):
        return NATIVE_NUMERAL_READINGS[value], "リ"
    if counter[0] == "日":
        if value == 1 and is_date:
            return "ツイ", "タチ" + reading[2:]
        if value in DAY_NUMERAL_READINGS or number.endswith("ヨン"):
            return DAY_NUMERAL_READINGS.get(value or 0, number[:-1] + "ッ"), "カ" + reading[2:]
    for ending, replacement in FINAL_DIGIT_CHANGES.get(counter[0], {}).items():
        if number.endswith(ending):
            return number.removesuffix(ending) + replacement, reading
    for ending, replacement in GEMINATED_ENDINGS.items():
        initials = H_ROW + K_ROW if ending.endswith("ク") else H_ROW + K_ROW + S_AND_T_ROWS
        if number.endswith(ending) and reading[0] in initials:
            return number.removesuffix(ending) + replacement, semi_voice_initial(reading)
    if not number.endswith("ン"):
        return number, reading
    if counter in COUNTERS_VOICED_AFTER_N:
        return number, reading if number.endswith("ヨン") else voice_initial(reading)
    return number, semi_voice_initial(reading)


def apply_counter_rules(doc: Doc, readings: list[str]) -> None:
    """Correct `readings` in place wherever a number is followed by a counter, or by a unit such as 千."""
    words: list[str] = []
    for match in NUMERAL_RUN_PATTERN.finditer(doc.text):
        words = words or doc.words
        apply_rules_to_numeral_run(match, words, doc.token_offset_view[::2], readings)


def apply_rules_to_numeral_run(
    match: re.Match[str], words: list[str], token_starts: Sequence[int], readings: list[str]
) -> None:
    text = match.string
    run_start, run_end = match.span()
    first_token = bisect_right(token_starts, run_start) - 1
    last_token = bisect_right(token_starts, run_end - 1) - 1
    is_one_token = first_token == last_token
    # A token that starts before the run, as in 統一, is not a number.
    start_token = first_token + 1 if token_starts[first_token] < run_start else first_token
    is_date = bool(MONTH_PATTERN.search(text, max(run_start - 3, 0), run_start))
    for token in range(start_token, last_token + 1):
        numeral_length = run_end - token_starts[token]
        numeral = normalize_key(words[token][:numeral_length])
        # The counter is the rest of this token or, if there is no rest, the next token.
        suffix = words[token][numeral_length:]
        counter = suffix or "".join(words[token + 1 : token + 2])
        if counter not in COUNTER_READINGS:
            continue
        counts_people = suffix == "人" and not text.startswith("称", run_end + 1)
        if suffix and is_one_token and not (numeral.isascii() or is_date or counts_people):
            continue  # a dictionary word, such as 一体 or 十分
        if counter == "分" and FRACTION_PATTERN.match(text, run_end):
            if not suffix:
                readings[token + 1] = "ブン"
            continue
        value = parse_integer(numeral)
        if token > first_token and numeral in "千百兆":
            number: str | None = readings[token]  # as the rule for the previous token has changed it
        elif numeral in NUMERAL_WORD_READINGS:
            number = NUMERAL_WORD_READINGS[numeral]
        else:
            number = read_kana_or_number(numeral) if value is None else read_integer(value)
        if not number:
            continue
        pair = read_with_counter(number, value if is_one_token else None, counter, is_date=is_date)
        new_readings = ["".join(pair)] if suffix else list(pair)
        next_token = token + len(new_readings)
        readings[token:next_token] = new_readings
        if pair in (("イチ", "ニチ"), ("イチ", "ネン")) and words[next_token : next_token + 1] == ["中"]:
            readings[next_token] = "ジュウ"
