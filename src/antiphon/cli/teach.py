"""The command that makes a model from a script."""

from typing import Annotated

import typer

from antiphon.cli.options import AsJson, Output, Seed, print_json, print_report

app = typer.Typer()
FULL_EXAM, ADVICE_SHOWN = 300, 10


@app.command()
def teach(
    script: Annotated[str, typer.Argument(help="A table of questions and answers, or YAML.")],
    output: Output,
    minutes: Annotated[
        float | None, typer.Option(min=1, max=10_000, help="For all but the exam.")
    ] = None,
    decline: Annotated[str, typer.Option(help="What it says to anything else.")] = "",
    preview: Annotated[
        bool, typer.Option("--preview", help="Only check, estimate, and write a sample dialogue.")
    ] = False,
    hold_out: Annotated[
        bool, typer.Option(help="Keep the last of four or more wordings for the exam.")
    ] = True,
    exam: Annotated[
        int, typer.Option(min=0, max=100_000, help="How many to ask; 0 for none.")
    ] = 40,
    language: Annotated[str, typer.Option(help="Of text that does not state its own.")] = "",
    agent_voice: Annotated[
        list[str] | None, typer.Option(help="engine:name, or hi=engine:name for one language.")
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Script in, measured model out. Run the same command again to resume."""
    from antiphon.progress import say
    from antiphon.synth.completion import Completion
    from antiphon.teach.lesson import REPORT, Lesson

    completion = Completion(decline=decline, hold_out=hold_out)
    lesson = Lesson(script, output, completion, language, agent_voice or (), minutes, seed)
    if preview:
        sample = str(lesson.preview())
        print_json({"sample": sample}) if as_json else print(sample)
        return
    report = lesson.teach(exam)
    if as_json:
        print_json(report.as_json() if report else {"model": str(output)})
    elif report:
        print_report(report)
        for row in report.details["advice"][:ADVICE_SHOWN]:
            print(row["advice"])
    if report:
        say(f"Listen to its mistakes: {output / REPORT / 'report.html'}")
    if exam < FULL_EXAM:
        say(f"For the full exam, run the same command with --exam {FULL_EXAM}.")
