"""The lexical evidence for and against a sentence boundary, as regular expressions for `line_splitter`."""

import re

from kugiri.text.punctuation import EMOTICON, LAUGHTER, TONE_SYMBOLS

TONE_MARK = re.compile(f"[{TONE_SYMBOLS}]|{EMOTICON}|{LAUGHTER}")

# The next three patterns match at the end of the text before a possible boundary.
# A predicate in its final form, or a sentence-final particle.
FINAL_FORM = re.compile(
    "(?:[でま]す|ません|[たなしさ]い|[てで]る|[ただねよわぞか]|[了啦吧呢啊呀哦喔嘛吗嗎])"
    "(?<!ま[ただ])(?<!ただ)(?<!なた)(?<![んと]か)[ー〜～]*$"
)
GREETING = re.compile("(?:こんにちは|こんばんは|ありがと|おめでと|どうも|では)$")
# A particle, a conjunction, a measure word or a subject pronoun, which needs a further word.
OPEN_PHRASE = re.compile(
    r"(?:[はがをにのともへでやて、，,：:的个個和与與是在把我]|けど|から|\b(?:I|[Ww]e|[Tt]he|an?|my|of|and))$"
)

# Japanese particles, copulas and suffixes. The group matches one that may also be the start of another word.
PARTICLE = re.compile(
    "って|っぽ|らし|みたい|ほど|より|まで|から|など|なんて|なの|[くぐ]らい|ばかり|こそ|さえ|じゃ|です|でし|だ[っけとろ]"
    "|という|として|(?!ところ|とても|とにかく|とりあえず|ともかく|ときどき|とうとう|とんでも|とつぜん|ともだち|でも|だが"
    "|では|だから|もう|もし|もちろん|はい|はじめ|なん|なぜ|なる|やっ|やはり|やがて)([とのをがはにもでやへかなだ])"
)
# A case particle that cannot begin a sentence, as after the title in けいおん!を見た.
CASE_PARTICLE = re.compile("を|[のがはにへ][ァ-ヶ一-鿿A-Za-z0-9]")
# Words that make the quotation or emoji before them a part of a phrase.
PHRASE_SUFFIX = re.compile(
    "[的等和与與或系]|[之这這那][类類样樣种種句]|一[句类類词詞语語]|[就也才]?是|地[说說喊叫]|状態|発言|宣言|以外|第"
)
# The clause that names the speaker of a quotation, as in “走吧！”他说。 or "Why?" Tom asked.
ATTRIBUTION = re.compile(
    r"[^，。！？：“「\s]{0,20}?(?:(?<![知味街渠])道|(?<![小听聽来來])[说說]|[问問答喊叫嚷想]|表示|介[绍紹]|解[释釋]|指出"
    r"|[强強][调調]|[补補]充|感[叹嘆慨]|告[诉訴]\w{1,3})[着著]?[他她我]?[，。]"
    r"| *(?:[A-Z][\w.]* ){1,3}(?:said|says|asked|asks|replied|shouted|cried|whispered|exclaimed|wrote)(?: \w+)?[.,]"
)
# What introduces a quotation that is the rest of its sentence.
QUOTATION_INTRODUCER = re.compile("[：:，说說道问問喊答た]$")

# Names that end with an exclamation mark.
EXCLAIMED_NAME = re.compile(r"(?<![A-Za-z])(?:(?i:yahoo|joomla|jeopardy)|Wham|Yum|osu|[EY]|Ｙ|Ｙａｈｏｏ|ヤフオク)$")
# Frequent first words of English sentences, which are capitalized nowhere else.
SENTENCE_STARTER = re.compile(
    r"""["“‘'(]?(?:I|You|He|She|It|We|They|The|An?|This|That|These|Those|There|Here|My|Your|His|Her|Its|Our|Their
    |But|And|So|Then|Now|However|Also|Yet|Still|If|When|While|After|Before|Although|Because|Since|As|In|On|At|For|To
    |What|Who|Why|How|Where|Which|Please|Thanks?|Let|See|Is|Are|Was|Were|Do|Does|Did|Can|Could|Would|Should
    |Some|Many|Most|All|Each|Both|Not|Nobody|Everyone|Yes)(?![\w.-])""",
    re.VERBOSE,
)
