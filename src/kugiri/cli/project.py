"""`kugiri project`: managing an annotation project from the command line."""

import json
from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

import kugiri
from kugiri.cli import options
from kugiri.serialization.model_file import check_model_output
from kugiri.util import files, outputs

if TYPE_CHECKING:
    from kugiri.annotation.project import Project

app = typer.Typer(no_args_is_help=True, help="Create, inspect and export an annotation project, or build its model.")

ProjectPath = Annotated[str, typer.Argument(metavar="PROJECT", help="The project file.")]
BaseModelPath = Annotated[
    str | None, typer.Option("--model", "-m", metavar="MODEL", help="The base model of a new project.")
]
RawTextPaths = Annotated[
    list[str] | None, typer.Option("--text", metavar="FILE", help="Add raw text. May be repeated.")
]
ImportPaths = Annotated[
    list[str] | None,
    typer.Option(
        "--import", metavar="CORPUS", help="Add fully or partially annotated text, or an export. May be repeated."
    ),
]
GoldPaths = Annotated[
    list[str] | None,
    typer.Option("--gold", metavar="CORPUS", help="Add gold text for evaluation; it is never trained on."),
]
EntityLabels = Annotated[
    list[str] | None, typer.Option("--label", metavar="NAME", help="Define an entity label. May be repeated.")
]
Author = Annotated[
    str | None, typer.Option(metavar="NAME", help="The author of the answers.", show_default="your login name")
]


def open_and_populate_project(
    path: str,
    model: str | None,
    *,
    text_paths: list[str] | None,
    import_paths: list[str] | None,
    gold_paths: list[str] | None,
    labels: list[str] | None,
    author: str | None,
    input_format: str | None,
    encoding: str | None,
    model_output: str | None = None,
) -> "Project":
    """Open or create the project at `path`, and add the inputs to it.

    All inputs are read, and `model_output` is checked, before the project is created or changed.
    """
    from kugiri.annotation.text_input import collect_docs, collect_sentences, read_text_lines
    from kugiri.annotation.validation import validate_entity_label
    from kugiri.training.corpus_reader import CorpusReader

    for label in labels or ():
        validate_entity_label(label)
    if model:
        project = None
        analyzer = kugiri.load(model)
    else:
        project = kugiri.Project(path)
        analyzer = project.base_model
    input_paths = [path, analyzer.file.name if model else None, text_paths, import_paths, gold_paths]
    check_model_output(model_output, outputs.get_model_kind(analyzer.file.keys), input_paths)

    sentences_by_path = {
        text_path: collect_sentences(read_text_lines(text_path, encoding, analyzer.language))
        for text_path in text_paths or ()
    }
    reader = CorpusReader(input_format, encoding, analyzer.language)
    corpora = []
    # Gold text is added first, so that an import cannot change it.
    for corpus_paths, is_gold in ((gold_paths, True), (import_paths, False)):
        for corpus_path in corpus_paths or ():
            corpora.append((corpus_path, is_gold, collect_docs(reader.read_corpora(corpus_path))))

    if project is None:
        project = kugiri.Project(path, analyzer)
    for label in labels or ():
        project.add_label(label)
    for text_path, sentences in sentences_by_path.items():
        added_count = project.add_sentences(sentences)
        options.print_message(f"{files.get_display_name(text_path)}: {added_count:,} new sentences")
    for corpus_path, is_gold, docs in corpora:
        added_count = project.add_corpus(docs, held_out=is_gold, author=author)
        unit = "gold sentences" if is_gold else "answers"
        options.print_message(f"{files.get_display_name(corpus_path)}: {added_count:,} new {unit}")
    return project


@app.command("add")
def add_inputs(
    path: ProjectPath,
    model: BaseModelPath = None,
    text_paths: RawTextPaths = None,
    import_paths: ImportPaths = None,
    gold_paths: GoldPaths = None,
    labels: EntityLabels = None,
    author: Author = None,
    input_format: options.InputFormat = None,
    encoding: options.Encoding = None,
) -> None:
    """Create a project or add to one, even while a server has it open."""
    project = open_and_populate_project(
        path,
        model,
        text_paths=text_paths,
        import_paths=import_paths,
        gold_paths=gold_paths,
        labels=labels,
        author=author,
        input_format=input_format,
        encoding=encoding,
    )
    project.close()


@app.command("undo-import")
def undo_import(path: ProjectPath) -> None:
    """Undo the annotations that the latest --import or --gold added."""
    with kugiri.Project(path) as project:
        options.print_message(f"undid {project.undo_import():,} answers")


@app.command("export")
def export_annotations(
    path: ProjectPath,
    output: options.Output = files.STANDARD_STREAM,
    output_format: Annotated[
        str | None,
        typer.Option(
            "--format",
            "-f",
            metavar="FORMAT",
            help="jsonl, kytea-partial or conllu.",
            show_default="by the output's extension, or jsonl",
        ),
    ] = None,
    held_out: Annotated[bool, typer.Option("--held-out", help="Write only the held-out sentences.")] = False,
) -> None:
    """Write the annotated sentences as a corpus."""
    with kugiri.Project(path) as project:
        project.export(output, output_format, held_out=held_out)


@app.command("model")
def build_model(path: ProjectPath, output: options.ModelOutput) -> None:
    """Fine-tune the base model on the answers, and write it."""
    with kugiri.Project(path) as project:
        project.save_model(output)
    options.print_message(f"wrote {output}")


@app.command("info")
def print_summary(path: ProjectPath, as_json: options.AsJson = False) -> None:
    """Count the sentences and the answers."""
    with kugiri.Project(path) as project:
        snapshot = project.repository.get_snapshot()
        non_skips = [answer for answer in snapshot.answers.values() if answer.marks]
        summary = {
            "model": project.base_model.bundled or "stored in the project",
            "sentences": len(snapshot.texts),
            "held_out": len(snapshot.held_out),
            "labels": snapshot.labels,
            "answers": dict(Counter(answer.layer for answer in non_skips)),
            "authors": dict(Counter(answer.author for answer in non_skips)),
            "minutes": round(sum(answer.seconds for answer in snapshot.answers.values()) / 60, 1),
        }
    if as_json:
        lines = [json.dumps(summary, ensure_ascii=False)]
    else:
        lines = [f"{name:<10} {json.dumps(value, ensure_ascii=False)}" for name, value in summary.items()]
    outputs.write_lines(files.STANDARD_STREAM, lines)
