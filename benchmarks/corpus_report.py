"""The time of a whole report, the three-language comparison, and the consistency of four Chinese standards."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from common import expand_tenfold, measure_commands, parse_corpora_directory, print_table

import kugiri
from kugiri.corpus.reporting.comparison_sections import build_comparison_sections
from kugiri.corpus.reporting.sections import format_cell
from kugiri.util.files import read_lines
from kugiri.util.outputs import write_lines


def time_reports(data_directory: Path) -> Iterator[list[object]]:
    lines = list(read_lines(data_directory / "measure-only/peoples-daily-1998/199801.txt.xz"))
    with tempfile.TemporaryDirectory() as directory:
        for name, text in (("1.1 M", lines), ("11 M", expand_tenfold(lines))):
            path = f"{directory}/corpus"
            write_lines(path, text)
            command = ["corpus", "report", path, "--input-format", "slash", "-o", f"{directory}/report.html"]
            yield [name, *measure_commands([sys.executable, "-m", "kugiri", *command])]


def main() -> None:
    data_directory = parse_corpora_directory(__doc__) / "data"
    standards = {
        "PKU": data_directory / "measure-only/sighan2005/pku_training.reconstructed.utf8.xz",
        "GCDT": sorted(data_directory.glob("open/zh/gcdt/train_*")),
        "GSD": data_directory / "open/zh/uner-gsdsimp/zh_gsdsimp-ud-train.iob2.xz",
        "ZhuXian": kugiri.read_corpus(data_directory / "measure-only/zhuxian/train.zhuxian.wordpos", "underscore"),
    }
    pud = {
        language: data_directory / f"open/parallel/ud-pud/{language}_pud-ud-test.conllu.xz"
        for language in ("ja", "en", "zh")
    }
    for corpora, section_count in ((data_directory / "open/parallel/jec/jec.tsv", 1), (pud, 1), (standards, 3)):
        for section in list(build_comparison_sections(kugiri.corpus.compare(corpora)))[:section_count]:
            print_table(section.title, section.header, (list(map(format_cell, row)) for row in section.rows[:12]))
    print_table("A whole report, with tags", ["words", "seconds", "peak MB"], time_reports(data_directory))


if __name__ == "__main__":
    main()
