"""The rules for money, percentages, quantities and durations."""

import re
from decimal import Decimal

from kugiri.text.numerals import parse_numeral
from kugiri.text.values import units
from kugiri.text.values.records import Duration, Money, Percent, Quantity, Value
from kugiri.text.values.syntax import NUMBER, NoMatchError, Rule, build_alternation, parse_amount

SIGN = "(?P<minus>-|负|零下|マイナス|氷点下|[△▲])?"
AMOUNT = f"{SIGN}(?P<number>{NUMBER})"
DIGIT = "[1-9一二两三四五六七八九]"
# A Latin unit is not the start of a longer word.
UNIT_END = "(?!(?<=[A-Za-z])[A-Za-z0-9])"
CURRENCY_NAME = build_alternation(units.CURRENCY_NAMES | units.LOCAL_CURRENCY_NAMES)
CURRENCY_SIGN = build_alternation(units.CURRENCY_SIGNS | units.LOCAL_CURRENCY_SIGNS)
QUANTITY_UNITS = units.MEASURES | {counter: counter for counter in [*units.COUNTERS, "块"]}
# In a duration of several parts, a bare 分 is a minute.
DURATION_UNITS = units.DAY_UNITS | units.CLOCK_UNITS | {"分": "minute", "日": "day"}
# By (unit, smaller unit), how many of the second are in the first.
UNIT_RATIOS = {("year", "month"): 12, ("day", "hour"): 24, ("hour", "minute"): 60, ("minute", "second"): 60}
HALF = Decimal("0.5")


def parse_signed_amount(match: re.Match[str], locale: str) -> tuple[Decimal, bool]:
    amount, is_approximate = parse_amount(match["number"], locale)
    return -amount if match["minus"] else amount, is_approximate


def check_unit(unit: str, locale: str) -> None:
    if locale != "ja" and unit in units.JAPANESE_ONLY_UNITS:
        raise NoMatchError(unit)


def get_currency(name: str, locale: str) -> str | None:
    """Return the code of a currency's name or sign."""
    codes_by_locale = units.LOCAL_CURRENCY_NAMES.get(name) or units.LOCAL_CURRENCY_SIGNS.get(name) or {}
    return units.CURRENCY_NAMES.get(name) or units.CURRENCY_SIGNS.get(name) or codes_by_locale.get(locale)


def build_money(match: re.Match[str], locale: str) -> Value:
    amount, is_approximate = parse_signed_amount(match, locale)
    return Money(amount, get_currency(match["currency"], locale), is_approximate)


def build_money_with_subunits(match: re.Match[str], locale: str) -> Value:
    amount, _ = parse_amount(match["number"] or "0", locale)
    tenths = match["tenths"] or match["last_tenths"] or "0"
    cents = 10 * parse_numeral(tenths) + parse_numeral(match["cents"] or "0")
    return Money(amount + Decimal(cents) / 100, get_currency("元", locale))


def build_percent(match: re.Match[str], locale: str) -> Value:
    amount, is_approximate = parse_signed_amount(match, locale)
    return Percent(amount * Decimal(units.PERCENT_UNITS[match["unit"]]), is_approximate)


def build_percent_from_fraction(match: re.Match[str], locale: str) -> Value:
    amount, is_approximate = parse_signed_amount(match, locale)
    return Percent(amount * 100 / parse_numeral(match["denominator"]), is_approximate)


def build_percent_from_tenths(match: re.Match[str], locale: str) -> Value:
    ones = match["ones"] or "0"
    return Percent(10 * parse_numeral(match["tenths"]) + Decimal(5 if ones == "半" else parse_numeral(ones)))


def build_quantity(match: re.Match[str], locale: str) -> Value:
    check_unit(match["unit"], locale)
    amount, is_approximate = (HALF, False) if match["number"] == "半" else parse_signed_amount(match, locale)
    unit = QUANTITY_UNITS.get(match["unit"], match["unit"])
    return Quantity(amount + HALF if match["half"] else amount, unit, is_approximate)


def build_height(match: re.Match[str], locale: str) -> Value:
    decimals = "".join(str(parse_numeral(digit)) for digit in match["decimals"])
    return Quantity(Decimal(f"{parse_numeral(match['meters'])}.{decimals}"), "m")


def build_duration(match: re.Match[str], locale: str) -> Value:
    unit = match["unit"]
    check_unit(unit, locale)
    infix = match["infix"] or ""
    if "个" in infix and f"个{unit}" in DURATION_UNITS:
        unit = f"个{unit}"
    elif unit == "月" or "个" in infix:
        raise NoMatchError(match[0])
    amount, is_approximate = (HALF, False) if match["number"] == "半" else parse_amount(match["number"], locale)
    if "半" in infix or match["suffix"] == "半":
        amount += HALF
    return Duration(amount, DURATION_UNITS[unit], is_approximate or "多" in infix or match["suffix"] == "多")


def build_compound_duration(match: re.Match[str], locale: str) -> Value:
    """Return a duration such as 1小时30分 in its smallest unit."""
    total = Decimal(0)
    unit = None
    for part in DURATION_PART.finditer(match[0]):
        check_unit(part["unit"], locale)
        next_unit = DURATION_UNITS[part["unit"]]
        amount, _ = parse_amount(part["number"], locale)
        if unit:
            if amount >= UNIT_RATIOS.get((unit, next_unit), 0):
                raise NoMatchError(match[0])
            total *= UNIT_RATIOS[unit, next_unit]
        total += amount
        unit = next_unit
    assert unit
    return Duration(total, unit)


def create_duration_rule(label: str, unit_names: list[str]) -> Rule:
    unit = build_alternation(unit_names)
    pattern = f"(?P<number>{NUMBER}|半) ?(?P<infix>个[半多])?(?P<unit>{unit}){UNIT_END}(?P<suffix>[半多])?"
    return Rule(label, re.compile(pattern), build_duration)


COUNT = "(?:[0-9]{1,3}|[零一二两三四五六七八九十]{1,4})"
DURATION_PART = re.compile(f"(?P<number>{COUNT}) ?(?P<unit>{build_alternation(DURATION_UNITS)})")
MONEY_WITH_SIGN = Rule(
    "MONEY", re.compile(f"{SIGN}(?P<currency>{CURRENCY_SIGN}) ?(?P<number>{NUMBER})(?: ?[元圆円]整?)?"), build_money
)
# Of two rules that match the same text, the first applies.
AMOUNT_RULES = (
    Rule("MONEY", re.compile(f"{AMOUNT} ?(?P<currency>{CURRENCY_NAME}){UNIT_END}"), build_money),
    Rule(
        "MONEY",
        # 三十五块五, 三元五角二分, 十块零五分 and 五毛钱.
        re.compile(
            f"(?:(?P<number>{NUMBER})[块元圆]零?)?(?:(?P<tenths>{DIGIT})[毛角]|(?(number)(?={DIGIT}分)|(?!))"
            f"|(?(number)(?P<last_tenths>{DIGIT})|(?!)))(?:(?P<cents>{DIGIT})分?)?[钱整]?"
        ),
        build_money_with_subunits,
    ),
    Rule("PERCENT", re.compile(f"{AMOUNT} ?(?P<unit>{build_alternation(units.PERCENT_UNITS)})"), build_percent),
    Rule(
        "PERCENT", re.compile(f"{SIGN}(?P<denominator>[百千万])分之(?P<number>{NUMBER})"), build_percent_from_fraction
    ),
    Rule(
        "PERCENT",
        re.compile(f"(?P<tenths>{DIGIT}|10|十)[成割](?:(?P<ones>{DIGIT}|半)分?)?"),
        build_percent_from_tenths,
    ),
    Rule("PERCENT", re.compile(rf"(?P<tenths>{DIGIT})(?:[.点]?(?P<ones>{DIGIT}))? ?折"), build_percent_from_tenths),
    create_duration_rule("DATE", [*units.DAY_UNITS, "月"]),
    create_duration_rule("TIME", list(units.CLOCK_UNITS)),
    Rule("DATE", re.compile(f"{COUNT}年{COUNT}[个ヶケかカヵ]月"), build_compound_duration),
    Rule(
        "TIME",
        re.compile(
            f"(?:{COUNT}天)?{COUNT} ?(?:个?小时|时间)(?: ?{COUNT} ?分钟?(?:{COUNT}秒)?)?|{COUNT} ?分钟? ?{COUNT} ?秒钟?"
        ),
        build_compound_duration,
    ),
    Rule(
        "QUANTITY",
        re.compile(
            f"{SIGN}(?P<number>{NUMBER}|半) ?(?P<unit>{build_alternation(QUANTITY_UNITS)}){UNIT_END}(?P<half>半)?"
        ),
        build_quantity,
    ),
    Rule(
        "QUANTITY",
        re.compile("(?P<meters>[12一两])米(?P<decimals>[0-9]{1,2}|[零一二三四五六七八九]{1,2})"),
        build_height,
    ),
)
# Only with its label is 30分 known to be minutes, and not points or cents.
BARE_MINUTES = create_duration_rule("TIME", ["分"])
DAYS_WITHIN = Rule(
    "DATE", re.compile(f"(?P<number>{NUMBER}) ?(?P<infix>)(?P<unit>日)(?P<suffix>[以之]?内)"), build_duration
)
BARE_DAYS = create_duration_rule("DATE", ["日"])
# The counters of Japanese are an open class. The number is atomic, so that no numeral becomes the unit.
ANY_COUNTER = Rule(
    "QUANTITY",
    re.compile(f"{SIGN}(?P<number>(?>{NUMBER})) ?(?P<unit>[かヶ]所|[一-鿿]{{1,2}}|[ァ-ー]{{2,8}})(?P<half>)"),
    build_quantity,
)
