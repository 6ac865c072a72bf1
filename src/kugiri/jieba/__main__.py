"""`python -m kugiri.jieba`, with jieba's flags."""

import argparse
import os
import sys

from kugiri import jieba
from kugiri.errors import KugiriError
from kugiri.util import files, outputs


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m kugiri.jieba", description="Segment Chinese text as jieba's command does."
    )
    parser.add_argument(
        "-d", "--delimiter", metavar="DELIM", default=" / ", nargs="?", const=" ", help="between words; alone, a space"
    )
    parser.add_argument(
        "-p", "--pos", metavar="DELIM", nargs="?", const="_", help="add each word's flag after this; alone, after _"
    )
    parser.add_argument("-D", "--dict", help="a dictionary in place of jieba's word_and_flag")
    parser.add_argument("-u", "--user-dict", help="a user dictionary")
    parser.add_argument("-a", "--cut-all", action="store_true", help="full mode")
    parser.add_argument("-n", "--no-hmm", action="store_true", help="accepted for compatibility; has no effect")
    parser.add_argument("-q", "--quiet", action="store_true", help="accepted for compatibility; has no effect")
    parser.add_argument("-V", "--version", action="version", version=f"Jieba {jieba.__version__} (Kugiri)")
    parser.add_argument("filename", nargs="?", default=files.STANDARD_STREAM, help="by default standard input")
    options = parser.parse_args()

    def segment_line(line: str) -> list[str]:
        if options.pos:
            return [options.pos.join(word_and_flag) for word_and_flag in jieba.posseg.lcut(line)]
        return jieba.lcut(line, options.cut_all)

    inputs = [options.filename, options.dict, options.user_dict]
    with outputs.open_atomic_writer(files.STANDARD_STREAM, inputs=inputs) as stream:
        jieba.initialize(options.dict)
        if options.user_dict:
            jieba.load_userdict(options.user_dict)
        for block in files.read_blocks(options.filename, language="zh"):
            text = "".join(f"{options.delimiter.join(segment_line(line))}\n" for line in block[:-1].split("\n"))
            stream.write(text.encode("utf-8", "backslashreplace"))
            stream.flush()


try:
    main()
except BrokenPipeError:
    # The reader, such as `head`, has exited. Without the redirection, the flush at exit would raise again.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(141)
except KeyboardInterrupt:
    sys.exit(130)
except (KugiriError, OSError) as error:
    sys.exit(f"kugiri: {error}")
