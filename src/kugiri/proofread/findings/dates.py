"""Detecting impossible dates, wrong weekdays, and era years that contradict their Gregorian years."""

import calendar
import datetime
import re
from collections.abc import Iterator

from kugiri.proofread.findings.finding import Finding, create_finding
from kugiri.proofread.text_blocks import DASHED_DATE
from kugiri.text.eras import ERA_START_YEARS
from kugiri.text.numerals import HAN_NUMERAL, parse_numeral

NUMBER = rf"(?:\d{{1,4}}|{HAN_NUMERAL}{{1,7}})"
# Outside brackets, a weekday that runs on into a noun is part of a name, as in 金曜ロードショー.
WEEKDAY = r"""(?:\s?(?P<sign>[㈪-㈰]) | \s?[（(]\s?(?P<bare>[月火水木金土日一二三四五六])(?=[）)・、，,])
    | [\s、，,（(の]{0,2}(?:(?P<japanese>[月火水木金土日])曜(?![ァ-ヺ])(?!(?![日午朝昼夜夕])[㐀-鿿])
    | (?:星期|周|週|礼拜|禮拜)(?P<chinese>[一二三四五六日天])(?:(?<![，、,]周.)|(?![㐀-鿿])|(?=[上下中早晚凌]))))?"""
# The same year in another calendar, as in 1995(平成7)年.
YEAR_GLOSS = r"(?:[（(][^（）()]{2,12}[）)])?"
# From Monday, by the group of WEEKDAY that matched.
WEEKDAY_NAMES = {"japanese": "月火水木金土日", "chinese": "一二三四五六日", "sign": "㈪㈫㈬㈭㈮㈯㈰"}
# The first year of the Gregorian calendar. Earlier dates may be lunar.
GREGORIAN_START_YEARS = {"ja": 1873, "zh": 1912}
OTHER_CALENDAR = re.compile(
    "旧暦|陰暦|和暦|天保暦|ユリウス|[农農阴陰旧舊夏][历曆]|[闰閏](?!年)|紀元前|公元前|皇紀|[仏佛][暦历曆]"
)
NUMERIC_DATE = re.compile(
    rf"""(?<![A-Za-z\d./-])(?P<year>(?:19|20)\d\d)(?P<dash>[-/／.])(?P<month>[01]?\d)(?P=dash)(?P<day>[0-3]?\d)
    (?![\d/-]|\.\d){WEEKDAY}""",
    re.VERBOSE,
)
YEAR_IN_BRACKETS = re.compile(r"[）)](?<=[年度\d〇一二三四五六七八九].)")
NUMBER_START = r"(?<![\d.〇一二三四五六七八九十百千])"
WRITTEN_DATE = re.compile(
    rf"""{NUMBER_START}(?:(?P<year>{NUMBER}|元){YEAR_GLOSS}\ ?年{YEAR_GLOSS}\ ?)?
    (?P<month>\d{{1,2}}|{HAN_NUMERAL}{{1,2}})\ ?月\ ?
    (?P<day>\d{{1,2}}|{HAN_NUMERAL}{{1,3}})\ ?(?:日(?![間间分程目])|[号號](?<=\d.)(?![线線])){WEEKDAY}""",
    re.VERBOSE,
)
ERA_YEAR = rf"(?P<era_year>{NUMBER}|元)\ ?(?:年度?)?"
GREGORIAN_YEAR = rf"(?P<year>\d{{3,4}}|{HAN_NUMERAL}{{4}})\ ?(?:年度?)?"
OPENING_BRACKET = r"\ ?[（(]\ ?(?:西暦|公元|西元)?"
# As in 平成7年(1995年), and in 1995年(平成7年).
YEAR_PAIRS = (
    re.compile(rf"{NUMBER_START}{ERA_YEAR}{OPENING_BRACKET}{GREGORIAN_YEAR}[）)]"),
    re.compile(rf"{NUMBER_START}{GREGORIAN_YEAR}{OPENING_BRACKET}[清明]?[㐀-鿿]{{2,4}}?\ ?{ERA_YEAR}[）)]"),
)
LAST_LUNAR_MONTHS = re.compile("(?:閏|闰)?(?:1[12]|十[一二]|[冬腊臘])月")
DAY_SUFFIX = re.compile(" ?[日号號]")
WEEKDAY_SUFFIX = re.compile("(?:曜日?)?[）)]?")
# China and Japan used some era names centuries apart. So for an era that began by this year, a mismatch of
# MAX_YEAR_ERROR or more is not reported.
LAST_AMBIGUOUS_ERA_YEAR = 1850
MAX_YEAR_ERROR = 60
LEAP_YEAR = 2000
LUNAR_MONTH_DAYS = 30


def parse_number(text: str) -> int:
    return 1 if text == "元" else parse_numeral(text)


def skip_pattern(pattern: re.Pattern[str], text: str, offset: int) -> int:
    """Return the end of the match of `pattern` at `offset`, or `offset` without a match."""
    match = pattern.match(text, offset)
    return match.end() if match else offset


class DateChecker:
    """Checks the dates in sentences of one `language`."""

    def __init__(self, language: str) -> None:
        self.language = language
        self.era_start_years = ERA_START_YEARS[language]
        self.max_era_length = max(map(len, self.era_start_years))

    def find_errors(self, text: str) -> Iterator[Finding]:
        # The cheap conditions skip the slow patterns for most sentences.
        if "月" in text:
            for match in WRITTEN_DATE.finditer(text):
                yield from self.check_date(text, match)
        if DASHED_DATE.search(text):
            for match in NUMERIC_DATE.finditer(text):
                yield from self.check_date(text, match)
        if YEAR_IN_BRACKETS.search(text):
            for pattern in YEAR_PAIRS:
                for match in pattern.finditer(text):
                    yield from self.check_year_pair(text, match)

    def find_era_before(self, text: str, offset: int) -> str | None:
        """Return the longest era name that ends at `offset`."""
        prefix = text[max(offset - self.max_era_length - 1, 0) : offset].rstrip()
        for length in range(self.max_era_length, 1, -1):
            if prefix[-length:] in self.era_start_years:
                return prefix[-length:]
        return None

    def check_year_pair(self, text: str, match: re.Match[str]) -> Iterator[Finding]:
        era = self.find_era_before(text, match.start("era_year"))
        if era is None:
            return
        expected_year = self.era_start_years[era] + parse_number(match["era_year"]) - 1
        error = parse_number(match["year"]) - expected_year
        # The end of a lunar year lies in the next Gregorian one.
        is_lunar_year_end = (
            error == 1
            and expected_year < GREGORIAN_START_YEARS[self.language]
            and LAST_LUNAR_MONTHS.match(text, match.end())
        )
        may_be_other_era = abs(error) >= MAX_YEAR_ERROR and self.era_start_years[era] <= LAST_AMBIGUOUS_ERA_YEAR
        if error and not is_lunar_year_end and not may_be_other_era:
            start = min(match.start(), text.rfind(era, 0, match.start("era_year")))
            era_year = f"{era}{match['era_year']}年"
            yield create_finding("era", self.language, text, start, match.end(), era=era_year, year=expected_year)

    def resolve_year(self, text: str, match: re.Match[str]) -> int | None:
        """Return the Gregorian year of the date `match`, if it determines one."""
        if not match["year"]:
            return None
        year = parse_number(match["year"])
        if era := self.find_era_before(text, match.start("year")):
            return self.era_start_years[era] + year - 1
        return year if len(match["year"]) > 2 else None

    def check_date(self, text: str, match: re.Match[str]) -> Iterator[Finding]:
        year = self.resolve_year(text, match)
        month = parse_number(match["month"])
        day = parse_number(match["day"])
        mentions_other_calendar = OTHER_CALENDAR.search(text, max(match.start() - 16, 0), match.end() + 6)
        is_lunar = mentions_other_calendar or (year and year < GREGORIAN_START_YEARS[self.language])
        # Without a Gregorian year, 2月30日 in Han numerals or after an unknown era may be lunar too.
        may_be_lunar = is_lunar or (not year and (match["year"] or not match["day"].isdecimal()))
        gregorian_year = year if year and not is_lunar and year <= datetime.MAXYEAR else None
        day_count = 0
        if 1 <= month <= 12:
            day_count = calendar.monthrange(gregorian_year or LEAP_YEAR, month)[1]
            if may_be_lunar:
                day_count = max(day_count, LUNAR_MONTH_DAYS)
        era = match["year"] and self.find_era_before(text, match.start())
        start = text.rfind(era, 0, match.start()) if era else match.start()
        end = skip_pattern(DAY_SUFFIX, text, match.end("day"))
        if not 1 <= day <= day_count:
            # 2024.13.1 may be a version number.
            if match.groupdict().get("dash") != ".":
                yield create_finding("date", self.language, text, start, end)
        elif gregorian_year:
            yield from self.check_weekday(text, match, start, end, calendar.weekday(gregorian_year, month, day))

    def check_weekday(self, text: str, match: re.Match[str], start: int, end: int, expected: int) -> Iterator[Finding]:
        """Compare the weekday after the date `text[start:end]`, if any, with `expected` (0 is Monday)."""
        group = next((name for name in ("bare", *WEEKDAY_NAMES) if match[name]), None)
        if group is None:
            return
        actual = match[group].replace("天", "日")
        style = group
        if group == "bare":
            style = "chinese" if self.language == "zh" and actual in WEEKDAY_NAMES["chinese"] else "japanese"
        names = WEEKDAY_NAMES[style]
        if actual not in names or actual == names[expected]:
            return
        day_name = f"星期{names[expected]}" if style == "chinese" else f"{WEEKDAY_NAMES['japanese'][expected]}曜日"
        suffix_end = skip_pattern(WEEKDAY_SUFFIX, text, match.end(group))
        suggestion = text[start : match.start(group)] + names[expected] + text[match.end(group) : suffix_end]
        yield create_finding(
            "weekday", self.language, text, start, suffix_end, suggestion, date=text[start:end], day=day_name
        )
