"""Finding the title, the ingredient list and the steps in a recipe as people write it."""

import re
import unicodedata
from typing import NamedTuple

from kugiri.recipes.ingredients import BULLET, Ingredient, is_ingredient_line, parse_ingredients, skip_bullet

INGREDIENTS = "ingredients"
STEPS = "steps"
NOTES = "notes"
# The words that head each section.
SECTION_NAMES = {
    INGREDIENTS: "ingredients?|you(?: will|'ll)? need|材料|調味料|[用原配主辅輔调調佐]料|调味料|食材(?:准备|清单)?"
    "|所需[食材料]{2}|必备原料和工具|计算",
    STEPS: "method|directions|instructions|steps|preparation|procedure|how to make(?: it)?|[作つ]く?り[方か]た?"
    "|(?:調理)?手順|調理方?法|下ごしらえ|下準備|[做作]法(?:步骤)?|(?:[制製][作法]|烹饪|操作)?(?:步[骤驟]|方法|过程)|操作",
    NOTES: "(?:cook's )?(?:notes?|tips?)|nutrition.{0,15}|equipment|comments?|reviews?|コメント|评论|variations?"
    "|コツ.{0,6}|ポイント|メモ|備考"
    "|小?[贴貼]士|注意事项|附加内容|参考资料|工具|道具",
}
SECTION_HEADING = re.compile(
    rf"(?i)[\s#*_■□◆◇●○▼◎【\[<＜〈《]*+(?:{'|'.join(f'(?P<{name}>{words})' for name, words in SECTION_NAMES.items())})"
    r"(?:\s++|[*_】\]>＞〉》]){0,20}(?:[(（][^)）]{0,30}[)）]|\d.{0,3}人[分份前]|for"
    r" \d+.{0,10})?(?:\s++|[*_】\]]){0,20}(?:[:：][\s*_]*|$|(?<=】))"
)
MARKDOWN_HEADING = re.compile(r"\s{0,3}#{1,6}\s+")
STEP_NUMBER = re.compile(
    r"(?i)\s*(?:[-*]\s+)?[*_]{0,2}(?:([①-⑳❶-❿⑴-⒇])|[(（【\[](\d{1,3})[)）】\]]|(?:step|步[骤驟]|手順|第)\s*(\d{1,3}|[一二三四五六七八九十])\s*步?[.:：、．]?"
    r"|(\d{1,3})(?:[.．](?!\d)|[)）、:：]))[*_]{0,2}(?![のをにとは][^ 。])\s*"
)
# These may also begin a sentence, as ①に and 1.5 cups do, so they are a step's number only if it is the next one.
AMBIGUOUS_STEP_NUMBER = re.compile(r"\s*(?:([①-⑳❶-❿⑴-⒇])|[(（【\[](\d{1,3})[)）】\]]|(\d{1,3})[.．)）])\s*")
FRONT_MATTER = re.compile(r"(?s)\A ?--- ?\n(.*?\n)--- ?\n")
# Markup: comments, code delimiters, images, link targets, emphasis, table separators and rules.
MARKUP = re.compile(
    r"(?m)<!--(?s:.*?)(?:-->|\Z)|!\[[^][\n]*\]\([^()\n]*\)|\[(?=[^][\n]*\]\()|\]\([^)\n]{0,2000}+\)|\*\*|`+"
    r"|(?<![\w*])\*(?=[^\s\d])|(?<=[^\s\d])\*(?!\d)|^[-=_|: \t]{3,}+$|^ *>"
)
SENTENCE_END = re.compile(r"[。.!！?？]\W{0,20}$")
DURATION_ONLY = re.compile(r"(?i)\W*(?:about |約|约)?\d[\d\s–-]*(?:min|h|分|時間|小时)\w*\W*$")
STEP_REFERENCE = re.compile(
    r"(?i)(?:step ?|步[骤驟] ?|手順|工程|第 ?|[(（【])?(\d{1,2}|[①-⑳❶-❿⑴-⒇一二三四五六七八九十])(?: ?步|[)）】])?"
)
# Characters.
MAX_TITLE_LENGTH = 60
# The length of the longest match of SENTENCE_END.
MAX_SENTENCE_END_LENGTH = 21


class Step(NamedTuple):
    """A step of a recipe.

    Attributes:
        number: Its written number, or else its position.
        start: The offset of its first character, after any number or bullet.
        end: The offset after its last character.
    """

    number: int
    start: int
    end: int


class DocumentStructure(NamedTuple):
    """`step_text` is the recipe with everything but the steps replaced by spaces, which preserves offsets."""

    title: str | None
    ingredients: list[Ingredient]
    steps: list[Step]
    step_text: str


class Line(NamedTuple):
    start: int
    text: str


def replace_with_spaces(match: re.Match[str]) -> str:
    return re.sub("[^\n]", " ", match[0])


def parse_step_number(match: re.Match[str]) -> int:
    numeral = next(filter(None, match.groups()))
    return int(numeral) if numeral.isdecimal() else int(unicodedata.numeric(numeral))


def parse_step_reference(text: str) -> int | None:
    """Return the step number that `text` refers to, as ① and "step 1" do, or None."""
    match = STEP_REFERENCE.fullmatch(text)
    return parse_step_number(match) if match else None


def parse_front_matter(text: str) -> tuple[str | None, list[Line]]:
    """Return the title and the ingredient lines from the YAML front matter of `text`, if it has any."""
    front_matter = FRONT_MATTER.match(text)
    if not front_matter:
        return None, []
    title_match = re.search(r"(?m)^title:\s*(.+)", front_matter[1])
    title = title_match[1].strip("\"' ") if title_match else None
    section = re.search(r"(?m)^ingredients: ?\n(?:[ -].*\n)+", front_matter[0])
    if not section:
        return title, []
    return title, [Line(section.start() + row.start(), row[0]) for row in re.finditer(r"(?m)^[ -].*", section[0])]


def starts_with_title(lines: list[Line]) -> bool:
    """Whether the first line is a title. A first step may be as short, so it must differ from the following lines."""
    first, *rest = (line.text for line in lines)
    if MARKDOWN_HEADING.match(first):
        return not SECTION_HEADING.match(first)
    if SECTION_HEADING.match(first) or STEP_NUMBER.match(first) or BULLET.match(first) or is_ingredient_line(first):
        return False
    if not rest or len(first) > MAX_TITLE_LENGTH or re.search("[。.，,、;；]|を", first):
        return False
    return bool(
        SECTION_HEADING.match(rest[0])
        or STEP_NUMBER.match(rest[0])
        or is_ingredient_line(rest[0])
        or all(map(SENTENCE_END.search, rest))
    )


def match_ambiguous_number(text: str, next_text: str, previous_number: int) -> re.Match[str] | None:
    """Match a number at the start of the line `text`, if it continues the numbering of the steps."""
    match = AMBIGUOUS_STEP_NUMBER.match(text)
    if not match or parse_step_number(match) != previous_number + 1:
        return None
    may_be_decimal = match[3] and text[match.end() : match.end() + 1].isdigit()
    if not may_be_decimal or (previous_number and not text.isascii()):
        return match
    next_match = AMBIGUOUS_STEP_NUMBER.match(next_text)
    is_in_series = next_match and parse_step_number(next_match) == previous_number + 2 and not is_ingredient_line(text)
    return match if is_in_series else None


def match_step_numbers(lines: list[Line]) -> dict[int, re.Match[str]]:
    """Return the match of the step number of each line that has one, by the line's offset."""
    matches = {}
    previous_number = 0
    for index, (start, text) in enumerate(lines):
        next_text = lines[index + 1].text if index + 1 < len(lines) else ""
        if match := STEP_NUMBER.match(text) or match_ambiguous_number(text, next_text, previous_number):
            matches[start] = match
            previous_number = parse_step_number(match)
    return matches


def match_section_heading(text: str) -> re.Match[str] | None:
    """Match a section heading. A numbered line, or one such as "Preparation: 10 minutes", is not a heading."""
    match = SECTION_HEADING.match(text)
    if not match or STEP_NUMBER.match(text) or DURATION_ONLY.match(text, match.end()):
        return None
    return match


def split_sections(lines: list[Line]) -> tuple[list[Line], list[Line]]:
    """Return the lines of the ingredient list, and the lines of the steps."""
    headings = [match_section_heading(line.text) for line in lines]
    has_steps_heading = any(heading and heading[STEPS] for heading in headings)
    number_matches = match_step_numbers(lines)
    # Unnumbered lines before a numbered list are an introduction.
    introduction_end = min(number_matches) if len(number_matches) > 1 else -1
    sections: dict[str, list[Line]] = {INGREDIENTS: [], STEPS: [], NOTES: []}
    section = None
    previous_number = 0
    for line, heading in zip(lines, headings, strict=True):
        number_match = number_matches.get(line.start)
        number = parse_step_number(number_match) if number_match else None
        if (
            section == NOTES
            and number == previous_number + 1
            and (previous_number or not (has_steps_heading or sections[STEPS]))
        ):
            section = STEPS  # The steps continue after a tip.
        elif section == NOTES and number:
            previous_number = -1  # The notes have a separate numbering.
        if heading:
            remainder = Line(line.start + heading.end(), line.text[heading.end() :])
            if remainder.text.strip() and section == STEPS:
                # A remark among the steps is dropped, and a step that mixes a sauce is kept.
                if not heading[NOTES]:
                    sections[STEPS].append(line)
                continue
            section = heading.lastgroup
            line = remainder
        elif SECTION_HEADING.match(line.text) and not number:
            continue
        elif MARKDOWN_HEADING.match(line.text):
            if section == INGREDIENTS:
                sections[INGREDIENTS].append(Line(line.start, ""))  # An empty line closes an ingredient group.
            continue
        elif not has_steps_heading and section in (None, INGREDIENTS):
            if number_match and number and not is_ingredient_line(line.text[number_match.end() :]):
                section = STEPS
            elif is_ingredient_line(line.text, in_list=bool(section or sections[INGREDIENTS])):
                sections[INGREDIENTS].append(line)
                continue
            elif line.start > introduction_end:
                section = STEPS
        if line.text.strip() and (section or is_ingredient_line(line.text)):
            sections[section or INGREDIENTS].append(line)
            if number and section == STEPS:
                previous_number = number
    return sections[INGREDIENTS], sections[STEPS]


def build_steps(text: str, lines: list[Line]) -> tuple[list[Step], str]:
    """Group `lines` of `text` into steps. Also return `text` with everything but those steps replaced by spaces."""
    steps: list[Step] = []
    characters = [" "] * len(text)
    number_matches = match_step_numbers(lines)
    for line in lines:
        number_match = number_matches.get(line.start)
        content = line.text[number_match.end() if number_match else skip_bullet(line.text) :]
        end = line.start + len(line.text)
        start = end - len(content)
        characters[start:end] = content
        if steps:
            previous = steps[-1]
            tail_start = max(previous.start, previous.end - MAX_SENTENCE_END_LENGTH)
            is_wrapped = (
                not number_match and content[:1].islower() and not SENTENCE_END.search(text, tail_start, previous.end)
            )
            if not is_wrapped:
                characters[previous.end] = "\n"
            if not number_match and (number_matches or is_wrapped):
                steps[-1] = previous._replace(end=end)
                continue
        if number_match:
            number = parse_step_number(number_match)
        elif number_matches:
            number = 0  # Text before the first numbered step.
        else:
            number = len(steps) + 1
        steps.append(Step(number, start, end))
    return steps, "".join(characters)


def parse_structure(text: str) -> DocumentStructure:
    """Find the title, the ingredients and the steps of a recipe in plain text or Markdown."""
    text = text.replace("\r\n", " \n").replace("\ufeff", " ")
    title, front_matter_ingredients = parse_front_matter(text)
    text = MARKUP.sub(replace_with_spaces, FRONT_MATTER.sub(replace_with_spaces, text))
    lines = [Line(match.start(), match[0].rstrip()) for match in re.finditer(r"[^\n\r]+", text) if match[0].strip()]
    if lines and not title and starts_with_title(lines):
        title = " ".join(lines.pop(0).text.lstrip("# ").split())
    ingredient_lines, step_lines = split_sections(lines)
    steps, step_text = build_steps(text, step_lines)
    return DocumentStructure(title, parse_ingredients(front_matter_ingredients + ingredient_lines), steps, step_text)
