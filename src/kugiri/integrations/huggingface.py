"""A pre-tokenizer for Hugging Face's `tokenizers`."""

import os
import re
from pathlib import Path
from typing import Any

from kugiri.analyzer import Analyzer
from kugiri.errors import KugiriError
from kugiri.util import files, outputs
from kugiri.util.files import FilePath
from kugiri.util.optional_imports import require_extra

require_extra("huggingface", "the pre-tokenizer", "tokenizers")

from tokenizers import Tokenizer, pre_tokenizers  # noqa: E402

FILE_SIGNATURE = re.compile(rb'\s*\{\s*"version":\s*"[\d.]+",\s*"truncation"')


class WordSplitter:
    """The object behind a custom pre-tokenizer. `tokenizers` calls `pre_tokenize`."""

    def __init__(self, nlp: Analyzer) -> None:
        self.nlp = nlp

    def split_text(self, _: int, text: Any) -> list[Any]:
        return [text[start:end] for start, end in self.nlp(str(text)).offsets]

    def pre_tokenize(self, text: Any) -> None:
        text.split(self.split_text)


def pre_tokenizer(nlp: Analyzer) -> Any:
    """Create a pre-tokenizer that splits text into words, and drops the white space between them.

    Args:
        nlp: The analyzer that segments.

    Returns:
        A value for `tokenizer.pre_tokenizer`.
    """
    if not hasattr(pre_tokenizers.PreTokenizer, "custom"):
        raise KugiriError('this version of tokenizers has no custom pre-tokenizers; run: pip install "tokenizers<1"')
    return pre_tokenizers.PreTokenizer.custom(WordSplitter(nlp))


def list_members(component: Any) -> list[Any]:
    return list(component) if type(component) is pre_tokenizers.Sequence else [component]  # type: ignore[call-overload]


def is_custom(component: Any) -> bool:
    return type(component) is pre_tokenizers.PreTokenizer


def check_replaceable(path: FilePath) -> None:
    """Refuse a text file other than a tokenizer's: the corpus that the tokenizer was trained on is not known here."""
    outputs.check_output(path)
    if Path(path).is_file() and Path(path).stat().st_size:
        try:
            with files.open_binary(path) as stream:
                head = stream.read(256)
        except files.READ_ERRORS:
            head = b""
        if not FILE_SIGNATURE.match(head):
            raise KugiriError(f"{os.fspath(path)} is not a tokenizer's file, and would be lost; write to another file")


def save(tokenizer: Tokenizer, path: FilePath) -> None:
    """Save a tokenizer that has Kugiri's pre-tokenizer. The file has a white space splitter in its place.

    Args:
        tokenizer: The tokenizer.
        path: The JSON file to write.

    Raises:
        KugiriError: The tokenizer lacks the pre-tokenizer, or `path` is a file of another kind.
    """
    check_replaceable(path)
    files.resolve_output_format(path, None, ["json"])
    original = tokenizer.pre_tokenizer
    if not any(map(is_custom, list_members(original))):
        raise KugiriError("the tokenizer lacks Kugiri's pre-tokenizer; set it, or use the tokenizer's own save method")
    serializable = [
        pre_tokenizers.WhitespaceSplit() if is_custom(member) else member for member in list_members(original)
    ]
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(serializable)
    try:
        outputs.write_lines(path, [tokenizer.to_str(pretty=True)])
    finally:
        tokenizer.pre_tokenizer = original


def load(path: FilePath, nlp: Analyzer) -> Tokenizer:
    """Load a tokenizer that `save` wrote.

    Args:
        path: The JSON file.
        nlp: The analyzer for its pre-tokenizer.

    Returns:
        The tokenizer.

    Raises:
        KugiriError: `save` did not write the file.
    """
    text = "".join(files.read_blocks(path, "utf-8"))
    try:
        tokenizer: Tokenizer = Tokenizer.from_str(text)
    except Exception as error:  # tokenizers raises no narrower type.
        raise KugiriError(f"{os.fspath(path)} is not a tokenizer's file: {error}") from None
    members = list_members(tokenizer.pre_tokenizer)
    is_placeholder = [isinstance(member, pre_tokenizers.WhitespaceSplit) for member in members]
    if not any(is_placeholder):
        raise KugiriError(f"{os.fspath(path)} was not saved with Kugiri's pre-tokenizer")
    members[is_placeholder.index(True)] = pre_tokenizer(nlp)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(members)
    return tokenizer
