"""jieba's API on Kugiri's Chinese model: `import kugiri.jieba as jieba`."""

import logging

from kugiri.jieba.dictionary import decode_text
from kugiri.jieba.tokenizer import Tokenizer
from kugiri.util.optional_imports import make_lazy_getattr

__version__ = "0.42.1"  # The version of jieba whose API this is.

dt = Tokenizer()
add_word = dt.add_word
del_word = dt.del_word
load_userdict = dt.load_userdict
suggest_freq = dt.suggest_freq
cut = dt.cut
lcut = dt.lcut
cut_for_search = dt.cut_for_search
lcut_for_search = dt.lcut_for_search
initialize = dt.initialize
set_dictionary = dt.set_dictionary
tokenize = dt.tokenize
user_word_tag_tab = dt.user_word_tag_tab
strdecode = decode_text
default_logger = logging.getLogger(__name__)
setLogLevel = default_logger.setLevel


def get_FREQ(k: str, d: int | None = None) -> int | None:
    """The dictionary count of the word `k`, or `d` if it has none."""
    return dt.FREQ.get(k, d)


def enable_paddle() -> None:
    """Kugiri's model is used with or without `use_paddle`, so there is nothing to load."""


def enable_parallel(processnum: int | None = None) -> None:
    """Segmentation stays in this process, where it is faster than jieba's pool. `Analyzer.cut_many` has threads."""


def disable_parallel() -> None:
    """There is no pool to close."""


__getattr__ = make_lazy_getattr(__name__, submodules=("analyse", "posseg"))
