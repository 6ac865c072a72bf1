import gzip
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

import kugiri
from kugiri import KugiriError
from kugiri.util import files, outputs
from kugiri.util.outputs import FileKind

KUGIRI = [sys.executable, "-m", "kugiri"]


@pytest.fixture
def existing_files(tmp_path, small_segmenter):
    """A file of each kind, under a name that does not reveal it."""
    bundled_kinds = {FileKind.RECIPE_MODEL, FileKind.PROOFREADING_MODEL}
    paths = {kind: tmp_path / kind.name.lower() for kind in set(FileKind) - bundled_kinds}
    paths[FileKind.TEXT].write_text("他 来 了\n", encoding="utf-16")
    paths[FileKind.PARQUET].write_bytes(b"PAR1\x15...PAR1")
    paths[FileKind.OTHER].write_bytes(b"%PDF-1.7\n")
    small_segmenter.save(paths[FileKind.ANALYZER])
    kugiri.lm.train([["他", "来"], ["她", "去"]], paths[FileKind.LANGUAGE_MODEL], order=1)
    with closing(sqlite3.connect(paths[FileKind.PROJECT])) as database:
        database.execute("CREATE TABLE answers (id)")
    return paths


def test_an_output_replaces_only_a_file_of_its_kind(existing_files):
    for existing_kind, path in existing_files.items():
        contents = path.read_bytes()
        for kind in set(FileKind) - {existing_kind}:
            with pytest.raises(KugiriError, match=f"{path.name} is {existing_kind}, and would be lost"):
                outputs.write_lines(path, ["new"], kind)
        assert path.read_bytes() == contents
        outputs.write_lines(path, ["new"], existing_kind)
        assert path.read_text() == "new\n"


@pytest.mark.parametrize(
    ("name", "kind"), [("recipe-ja", FileKind.RECIPE_MODEL), ("proofread-zh", FileKind.PROOFREADING_MODEL)]
)
def test_model_kinds_are_identified(name, kind):
    assert outputs.read_kind(f"{kugiri.__path__[0]}/models/{name}.kugiri") == kind


def test_a_compressed_file_has_the_kind_of_its_contents(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"\n\\data\\\nngram 1=3\n"))
    assert outputs.read_kind(tmp_path / "a.gz") == FileKind.LANGUAGE_MODEL


@pytest.mark.parametrize("source", ["data/a.txt", "hard-link", "symbolic-link", "data", "data/../data/a.txt"])
def test_an_input_is_recognized_under_any_name(tmp_path, source):
    (tmp_path / "data").mkdir()
    (output := tmp_path / "data/a.txt").write_text("old")
    os.link(output, tmp_path / "hard-link")
    (tmp_path / "symbolic-link").symlink_to(output)
    with pytest.raises(KugiriError, match="is also an input"):
        outputs.write_lines(output, ["new"], inputs=[None, [tmp_path / source]])
    assert output.read_text() == "old"


@pytest.mark.parametrize("command", ["-o a.txt < a.txt", "a.txt >> a.txt", "< a.txt >> a.txt"])
def test_redirected_streams_count_as_files(tmp_path, command):
    (tmp_path / "a.txt").write_text("他来了\n", encoding="utf-8")
    result = subprocess.run(
        f"'{sys.executable}' -m kugiri cut -m zh {command}", shell=True, cwd=tmp_path, capture_output=True
    )
    assert (result.returncode, b"is also an input" in result.stderr) == (1, True)
    assert (tmp_path / "a.txt").read_text(encoding="utf-8") == "他来了\n"


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_partial_output(tmp_path, signal_number):
    with subprocess.Popen(
        [*KUGIRI, "cut", "-m", "zh", "-o", "out.txt"],
        stdin=subprocess.PIPE,
        cwd=tmp_path,
        # A test run in the background inherits ignored signals.
        preexec_fn=lambda: signal.signal(signal_number, signal.SIG_DFL),
    ) as process:
        process.stdin.write("他来了\n".encode())
        process.stdin.flush()
        while process.poll() is None and not any(tmp_path.iterdir()):
            time.sleep(0.01)
        process.send_signal(signal_number)
        assert process.wait(60) == 128 + signal_number
    assert list(tmp_path.iterdir()) == []


def test_a_failure_keeps_the_old_file(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(ZeroDivisionError):
        outputs.write_lines(tmp_path / "a.txt", (str(1 / number) for number in (1, 0)))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_writing_keeps_a_link_and_the_permissions(tmp_path):
    (tmp_path / "real").write_text("old")
    (tmp_path / "real").chmod(0o640)
    (tmp_path / "link").symlink_to("real")
    outputs.write_lines(tmp_path / "link", ["new"])
    assert ((tmp_path / "real").read_text(), (tmp_path / "real").stat().st_mode & 0o777) == ("new\n", 0o640)


def test_a_new_file_has_the_default_permissions(tmp_path):
    (tmp_path / "expected").touch()
    outputs.write_lines(tmp_path / "new", ["new"])
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "expected").stat().st_mode


@pytest.mark.parametrize("suffix", files.COMPRESSORS)
def test_compressed_output_is_reproducible(tmp_path, monkeypatch, suffix):
    contents = set()
    for now in (1e9, 2e9):
        monkeypatch.setattr(time, "time", lambda now=now: now)
        outputs.write_lines(path := tmp_path / f"words.txt{suffix}", ["好"])
        contents.add(path.read_bytes())
    assert (len(contents), list(files.read_lines(path))) == (1, ["好"])


def test_help_shows_flags_without_a_value():
    lines = subprocess.check_output([*KUGIRI, "lm", "eval", "--help"], text=True).splitlines()
    assert next(line for line in lines if "--json" in line).split() == ["--json", "Print", "JSON."]


def test_a_text_that_begins_like_parquet_is_text():
    assert outputs.identify_kind("PAR1受体\n".encode()) == FileKind.TEXT


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no /dev/fd")
def test_a_descriptor_path_is_appended_to_and_not_replaced(tmp_path):
    path = tmp_path / "job.log"
    path.write_text("earlier\n")
    with path.open("a") as file:
        outputs.write_lines(f"/dev/fd/{file.fileno()}", ["later"])
    assert path.read_text() == "earlier\nlater\n"


def test_a_binary_input_is_rejected_with_its_format(existing_files, tmp_path):
    (tmp_path / "words.xlsx").write_bytes(b"PK\3\4\x14\0")
    (tmp_path / "compressed.txt").write_bytes(gzip.compress(b"text"))
    for path, description in [
        (tmp_path / "words.xlsx", "Office document"),
        (tmp_path / "compressed.txt", "compressed with gzip"),
        (existing_files[FileKind.OTHER], "a PDF document"),
        (existing_files[FileKind.ANALYZER], "a model file"),
        (existing_files[FileKind.PROJECT], "an annotation project"),
    ]:
        with pytest.raises(KugiriError, match=f"{path.name} as text: it is .*{description}"):
            list(files.read_lines(path))
