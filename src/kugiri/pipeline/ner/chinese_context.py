"""Whether a match of the grammar is an entity in its context, and not an idiom, a name, an address or a score."""

import re

from kugiri.text.values import units
from kugiri.text.values.grammar import Match
from kugiri.text.values.syntax import build_alternation

# The characters on each side of a match that the patterns see.
CONTEXT_LENGTH = 6
HAN = "[〇零一二两三四五六七八九十百千万亿几数半]"
COUNTER = build_alternation([*units.COUNTERS, "块", "度", "两", "尺", "寸"])

# The patterns match "before⟦match⟧after", in normalized spelling.
EXCLUSIONS = re.compile(
    rf"""
    # An article, an idiom, or no definite number: 一个, 一块去, 一度, 几个, 百度, 千米.
      ⟦(?:一|半|几|数|一两|[百千]|千万){COUNTER}⟧ | ⟦[百千](?:克|米|瓦|岁|升|伏)⟧
    | ⟦[三四五六七八九]度⟧(?!电) | ⟦两两⟧
    | ⟦(?:一时|[二三四两]时|一日|半天|一毛|三毛|{HAN}角|一折|十成|[零〇几数].)⟧
    | ⟦{HAN}+(?:所|部|类|头|集|单|股)⟧(?=[，。]|$)
    # A reference to a day or a year, and not a duration: 有一天, 新的一年.
    | (?:[这那哪每某同的上下前后]|^有|[^还只仅没]有)⟦一(?:天|年|周)⟧ | [这前过]⟦两天⟧
    # The number is part of a name or a term: 七天酒店, 三年级, 二元论.
    | ⟦{HAN}+.⟧(?:酒店|宾馆|连锁|快捷|大街|大道|广场|公园|中学|小学|集团|公司|松鼠|[路街巷屯桥村镇乡县湾](?![上程]))
    | 《⟦\D+⟧ | 年⟧级
    | 元⟧(?:论|化|方程|函数|[一二]次|对立|结构|材料|锂|运算|组|素) | [千百]年⟧[虫老] | 月⟧天(?![气空])
    # A number as a name: 3号线, 南京路5号.
    | 号⟧(?:[线楼门口馆厅房桌床店院位机车球]|出口|电池|选手|文件|公路|航站|窗口) | [路街道巷弄村]⟦[^月]+号⟧
    | ⟦(?:二|[负-].+)层⟧
    # Points, and not an hour: 这3点, 三点建议, 上涨20点, 一点都不.
    | (?:[这那哪几有涨跌第]|以下|如下|涨了|跌了|提出|提了)⟦[^点午晚早晨]+点⟧(?![钟半多])
    | 点⟧(?:建议|意见|要求|原因|理由|看法|希望|体会|内容|不同|好处|经验|启示|说明|一线)
    | 一点⟧[都也儿点] | 点⟧[，:](?:一是|第一|首先)
    | ⟦[早晚]一点 | [快慢早晚多少好大小]⟦一点
    # A score, a ratio, or part of a race time such as 10秒76.
    | 秒⟧[0-9]{{2}}
    | (?:比分|比例|比例尺|以)[为是]?[ ]?⟦[0-9]+:[0-9]+⟧
    # A greeting, and the other senses of 后天 and 周.
    | ⟦(?:早上|上午|中午|下午|晚上)⟧好(?![^，。,.!?~啊呀 ]) | ⟦后天⟧(?:性|形成|培养|环境|因素|努力|养成)
    | ⟦(?:周天|[朝昼夜])⟧
    # The last numeral counts what follows it: 每周三次, 十块一斤, 三点十个人.
    | (?:[周期拜块元成毛米点][0-9一二两三四五六七八九十]{{1,2}})⟧
      (?:[次个位斤份碗杯瓶只串张件]|小时|天(?![气])|人(?![民]))
    """,
    re.VERBOSE,
)
# These are entities only with a word that indicates a date or a time, or next to another entity.
AMBIGUOUS_FORM = re.compile(f"(?:[一二两三]|一两|两三)点|一点多|(?:[0-9]+|{HAN}+) ?号")
TEMPORAL_CONTEXT = re.compile(
    r"""
      (?:[从到至在于是等约定]|每天|每晚|每月|现在|已经|都|快|才|直到|截至|截止)⟦(?!一点多?⟧)
    | ⟦(?!一点多?⟧).+⟧(?:[之以]?[前后]|左右|[到至起见了发]|[开闭关][始会门店]|出发|[上下]班|结束)
    | 号⟧(?:[那当]天|[上中下]午|[早晚]上)
    """,
    re.VERBOSE,
)
CONNECTORS = ("", " ", "到", "至", "-", "~", "的")


def is_entity_in_context(text: str, start: int, match: Match, previous_end: int | None) -> bool:
    """Return whether `match` at `start` of the normalized `text` is an entity, given the end of the previous one."""
    matched_text = text[start : match.end]
    before = text[max(start - CONTEXT_LENGTH, 0) : start]
    marked_text = f"{before}⟦{matched_text}⟧{text[match.end : match.end + CONTEXT_LENGTH]}"
    if EXCLUSIONS.search(marked_text):
        return False
    if not AMBIGUOUS_FORM.fullmatch(matched_text) or TEMPORAL_CONTEXT.search(marked_text):
        return True
    if previous_end is None or start - previous_end > 1 or text[previous_end:start] not in CONNECTORS:
        return False
    # 一点 also means "a little" after a date, as in 今天一点风也没有.
    return matched_text != "一点" or previous_end < start or text.startswith(tuple("到至开见"), match.end)
