"""The command that times a model on this machine."""

from typing import Annotated

import typer

from antiphon.cli.options import AsJson, Exact, ModelOption, print_json, print_table

app = typer.Typer()


@app.command()
def speed(
    model: ModelOption = "starter",
    frames: Annotated[int, typer.Option(min=10, max=100_000, help="How many to time.")] = 200,
    exact: Exact = False,
    as_json: AsJson = False,
) -> None:
    """See whether this machine keeps up with a model, and with how many callers."""
    from antiphon.bench.speed import measure_speed
    from antiphon.engine.model import load

    facts = measure_speed(load(model, exact), frames)
    if as_json:
        print_json(facts)
        return
    for title, key in (("One caller", "stages_ms"), ("Callers", "frame_ms_by_callers")):
        rows = [(name, *(f"{ms:.1f}" for ms in row.values())) for name, row in facts[key].items()]
        print_table([title, "Median, ms", "p99, ms", "Worst, ms"], rows)
    print(f"Memory with one caller: {facts['memory_mb']:,} MB. Cores: {facts['cores']}.")
    print(
        f"It keeps up. Callers that fit in an 80 ms frame: {facts['callers']}."
        if facts["real_time"]
        else "It does not keep up: a frame takes over 80 ms, so a live call would drop audio."
    )
