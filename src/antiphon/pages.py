"""Self-contained HTML reports. Every function escapes the text that it is given."""

import base64
import io
from collections.abc import Iterable, Mapping, Sequence
from html import escape

import av

from antiphon.audio import RATE, Samples, to_pcm

COLOURS = "#2f6fde", "#e0701a", "#1f9d6b", "#b5489b", "#8a7a12", "#5d6b7c"
_STYLE = """
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.2rem } figure { margin: 0 } figcaption { font-weight: 600 }
table { border-collapse: collapse; margin: .5rem 0 } audio { width: 100%; min-width: 14rem }
th, td { padding: .25rem .9rem .25rem 0; text-align: left; border-bottom: 1px solid #8884 }
.grid { display: grid; gap: 1.2rem; grid-template-columns: repeat(auto-fill, minmax(19rem, 1fr)) }
summary { cursor: pointer; opacity: .8 } td { font-variant-numeric: tabular-nums }
svg { width: 100%; font-size: 10px; fill: currentColor } small { opacity: .8 }
small span { display: inline-block }
"""


class Html(str):
    """Markup made here, which a table cell takes as it is."""


def page(title: str, body: str) -> str:
    policy = "default-src 'none'; style-src 'unsafe-inline'; media-src data:"
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style><h1>{escape(title)}</h1>{body}</html>"
    )


def heading(text: str) -> Html:
    return Html(f"<h2>{escape(text)}</h2>")


def paragraph(text: str) -> Html:
    return Html(f"<p>{escape(text)}</p>")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Html:
    def line(cells: Sequence[object], tag: str) -> str:
        texts = [cell if isinstance(cell, Html) else escape(str(cell)) for cell in cells]
        return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

    return Html(f"<table>{line(header, 'th')}{''.join(line(row, 'td') for row in rows)}</table>")


def player(samples: Samples) -> Html:
    """Mono or stereo sound, embedded as MP3, which every browser plays."""
    layout = "mono" if samples.ndim == 1 else "stereo"
    encoded = io.BytesIO()
    with av.open(encoded, "w", format="mp3") as container:
        stream = container.add_stream("libmp3lame", rate=RATE, layout=layout, bit_rate=64_000)
        frame = av.AudioFrame.from_ndarray(to_pcm(samples).reshape(1, -1), "s16", layout)
        frame.sample_rate = RATE
        container.mux(stream.encode(frame) + stream.encode(None))
    data = base64.b64encode(encoded.getvalue()).decode()
    return Html(f'<audio controls preload="none" src="data:audio/mpeg;base64,{data}"></audio>')


def line_chart(title: str, series: Mapping[str, Sequence[tuple[float, float]]]) -> Html:
    xs, ys = zip(*(point for points in series.values() for point in points), strict=True)
    left, right, low, high = min(xs), max(xs), min(ys), max(ys)

    def position(x: float, y: float) -> str:
        across, up = (x - left) / (right - left or 1), (y - low) / (high - low or 1)
        return f"{46 + 268 * across:.1f},{140 - 132 * up:.1f}"

    lines, legend = [], []
    for index, (name, points) in enumerate(series.items()):
        colour, path = COLOURS[index % len(COLOURS)], " ".join(position(*p) for p in points)
        lines.append(
            f'<polyline fill="none" stroke="{colour}" stroke-width="1.3" points="{path}"/>'
        )
        legend.append(f'<span style="color:{colour}">{escape(name)} {points[-1][1]:.3g}</span>')
    return Html(
        f'<figure><figcaption>{escape(title)}</figcaption><svg viewBox="0 0 320 156" role="img">'
        f'<path d="M46 8V140H314" fill="none" stroke="#888"/>{"".join(lines)}'
        f'<g text-anchor="end"><text x="42" y="14">{high:.3g}</text>'
        f'<text x="42" y="140">{low:.3g}</text><text x="314" y="153">{right:g}</text></g>'
        f'<text x="46" y="153">{left:g}</text></svg><small>{" · ".join(legend)}</small></figure>'
    )


def interval_chart(
    title: str, points: Mapping[str, tuple[float, float | None, float | None]], style: str
) -> Html:
    """A dot and a bar for each (value, low, high), on an axis that includes zero."""
    numbers = [0.0, *(x for point in points.values() for x in point if x is not None)]
    left, right, bottom = min(numbers), max(numbers), 16 * len(points) + 4

    def across(x: float) -> str:
        return f"{136 + 176 * (x - left) / (right - left or 1):.1f}"

    marks = []
    for index, (name, (value, low, high)) in enumerate(points.items()):
        y, short = 16 * index + 10, name if len(name) < 26 else name[:24] + "…"
        marks.append(f'<text x="128" y="{y + 3}" text-anchor="end">{escape(short)}</text>')
        if low is not None and high is not None:
            marks.append(f'<path d="M{across(low)} {y}H{across(high)}" stroke="{COLOURS[0]}"/>')
        marks.append(f'<circle cx="{across(value)}" cy="{y}" r="3" fill="{COLOURS[0]}"/>')
    return Html(
        f"<figure><figcaption>{escape(title)}</figcaption>"
        f'<svg viewBox="0 0 320 {bottom + 16}" role="img">'
        f'<path d="M{across(0)} 0V{bottom}M136 {bottom}H312" fill="none" stroke="#888"/>'
        f'{"".join(marks)}<text x="136" y="{bottom + 13}">{left:{style}}</text>'
        f'<text x="312" y="{bottom + 13}" text-anchor="end">{right:{style}}</text></svg></figure>'
    )
