"""`markbook train grader`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from markbook.cli import options
from markbook.cli.output import aligned, finish

Method = Literal["attention", "transformer", "no-attention", "lsa", "word-cosine"]


def _setting(panel: str, help: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, metavar=metavar, show_default=False)


def train_grader(
    files: options.Files,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The model folder to write.")],
    method: Annotated[
        Method,
        typer.Option(
            metavar="NAME",
            help="attention is fast; transformer is accurate. Comparisons: no-attention, lsa, word-cosine.",
        ),
    ] = "attention",
    questions: options.Questions = None,
    use: Annotated[
        Literal["both", "same-questions", "new-questions"] | None,
        typer.Option(
            metavar="FOR",
            help="same-questions, new-questions or both: training stops when the model is best at that. "
            "Default: both for the transformer, else same-questions.",
        ),
    ] = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    column: options.Columns = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    epochs: Annotated[int | None, _setting("Training", "The most passes over the answers.")] = None,
    batch_size: Annotated[int | None, _setting("Training", "Answers a step.")] = None,
    learning_rate: Annotated[float | None, _setting("Training", "The highest learning rate.")] = None,
    label: Annotated[
        str | None, _setting("Transformer", "Also learn the verdicts in this column.", metavar="COLUMN")
    ] = None,
    encoder: Annotated[
        str | None, _setting("Transformer", "Hub name or folder of the model to fine-tune.", metavar="NAME")
    ] = None,
    with_question: Annotated[
        bool, _setting("Transformer", "Read the question too. Slower.", "--with-question")
    ] = False,
    all_layers: Annotated[
        bool, _setting("Transformer", "Train every layer, not the top six. Slower.", "--all-layers")
    ] = False,
    word_vectors: Annotated[
        Path | None, _setting("Attention", "A word2vec file, in place of learning vectors.", metavar="FILE")
    ] = None,
    cell: Annotated[
        Literal["lstm", "gru"], _setting("Attention", "The recurrent cell. Default: lstm.")
    ] = "lstm",
    head: Annotated[
        Literal["distance", "paper"], _setting("Attention", "The last layer. Default: distance.")
    ] = "distance",
    dropout: Annotated[float | None, _setting("Attention", "Dropout rate. Default: 0.5.")] = None,
    l2: Annotated[float | None, _setting("Attention", "Weight of the L2 penalty. Default: 1e-6.")] = None,
    momentum: Annotated[float | None, _setting("Attention", "RMSprop's momentum. Default: 0.9.")] = None,
    rms_decay: Annotated[float | None, _setting("Attention", "RMSprop's decay. Default: 0.9.")] = None,
) -> None:
    """Train a grader on many marked answers. If it is interrupted, the same command resumes it."""
    from markbook.grading.trained.card import table
    from markbook.tables.wording import count
    from markbook.verbs.train_grader import train_grader as run

    rates = {"dropout": dropout, "l2": l2, "momentum": momentum, "rms_decay": rms_decay}
    result = run(
        files,
        output=output,
        method=method,
        questions=questions,
        label=label,
        columns=options.column_map(column),
        encoding=encoding,
        sheet=sheet,
        use=use,
        seed=seed,
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        encoder=encoder,
        with_question=with_question,
        all_layers=all_layers,
        word_vectors=word_vectors,
        cell=cell,
        head=head,
        **{name: rate for name, rate in rates.items() if rate is not None},
    )
    summary = result.summary
    header, *rows = table(summary["validation"])
    size = f"{summary['answers']:,} answers to {count(summary['questions'], 'question')}"
    lines = [
        f"Trained the {method} grader on {size}.",
        "",
        *aligned(header, rows),
        "",
        "Errors are in shares of the maximum mark; the constant gives everyone the mean mark.",
        "They are estimates, not bounds.",
        f"To use it: markbook grade FILE --model {output}",
    ]
    finish(result, lines, output=None, as_json=as_json)
