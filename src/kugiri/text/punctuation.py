"""The brackets, terminators and emoji that delimit sentences, as characters and regular expression sources."""

CLOSING_BRACKETS = dict(zip('「『“‘（(【《〈〔［[｛{｢〝"', '」』”’））】》〉〕］］｝｝｣〟"', strict=True))
# A bracket may be opened in one width and closed in the other.
TO_FULL_WIDTH = str.maketrans(")]}", "）］｝")
OPENING_QUOTES = '「『“‘｢〝"'
TERMINATORS = "。｡！？!?‼⁇⁈⁉"
PERIODS = ".．"

# Symbols that give the tone of a sentence: notes, faces, gestures, hearts, sparkles and the like.
TONE_SYMBOLS = "♩-♬☹☺♡♥✊-✌✨❗❣❤🌟🎂🎉🎊🎵🎶👋-👏💓-💟💢-💪🔥🖤😀-🙏🤍-🤗🤝🤞🤣🤤🤦🤩-🤯🤷🥰-🥺🧡🩵-🩷🫠-🫶"
_OTHER_EMOJI = "☀-☄☔☕⚡⚽⚾⛄⛅✈❄⭐\U0001f1e6-\U0001f1ff\U0001f300-\U0001faff"
_EMOJI_MODIFIERS = "\ufe0f\u200d♀♂"
# (笑) or a face such as (^_^).
EMOTICON = (
    r"[(（](?:[苦爆微]?笑+|[泣涙汗怒照爆驚喜哭]|[ワわ][ラら]"
    r"|(?=[^()（）]{0,9}[\^＾´∀ω▽≧≦_＿﹏])(?:[^\w()（）]|[_＿﹏ωДдoOTmー艸]){2,10})[)）]"
)
# The "www" or 笑 after a Japanese sentence.
LAUGHTER = r"(?<=[ぁ-んー。！？!?])(?:[wｗ]{2,}+(?![A-Za-zＡ-ｚ0-9.．])|笑++(?!\S))"
MARK_RUN = f"(?:[{TONE_SYMBOLS}{_OTHER_EMOJI}][{_EMOJI_MODIFIERS}]*+|{EMOTICON}|{LAUGHTER})++"
# Every `MARK_RUN` starts with one of these. The set lets a search skip other characters quickly.
MARK_START = f"{TONE_SYMBOLS}{_OTHER_EMOJI}(（wｗ笑"
