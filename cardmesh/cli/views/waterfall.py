"""A run's spans as a waterfall."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle

from rich.text import Text

from cardmesh import cards
from cardmesh import v1 as pb
from cardmesh.cli import terminal
from cardmesh.cli.local.spans import Span
from cardmesh.cli.views import words

_COLOURS = ("cyan", "magenta", "green", "blue", "yellow", "bright_cyan", "bright_magenta")
_TIME_WIDTH = 7
_NARROWEST_BAR, _WIDEST_BAR = 12, 50


def draw(run: pb.Run, spans: list[Span]) -> None:
    colours = dict(zip(dict.fromkeys(span["service"] for span in spans), cycle(_COLOURS)))
    start = min(span["start_ns"] for span in spans)
    length = max(1, max(span["end_ns"] for span in spans) - start)
    counts = words.count(len(spans), "span"), words.count(len(colours), "service")
    terminal.say(
        (f"Trace {run.trace_id}", "bold"), f" {words.joined(*counts, words.duration(length / 1e9))}"
    )

    rows = [(terminal.text((lead, "dim"), span["name"]), span) for lead, span in _in_order(spans)]
    service_width = min(20, max(terminal.text(service).cell_len for service in colours))
    tokens_width = max(len(_tokens(span)) for span in spans)
    room = terminal.width() - service_width - _TIME_WIDTH - tokens_width - 4
    name_width = max(10, min(max(name.cell_len for name, _ in rows), room - _NARROWEST_BAR))
    bar_width = max(_NARROWEST_BAR, min(_WIDEST_BAR, room - name_width))

    for name, span in rows:
        colour = colours[span["service"]]
        left = min(bar_width - 1, (span["start_ns"] - start) * bar_width // length)
        size = max(1, round((span["end_ns"] - start) * bar_width / length) - left)
        took = words.duration((span["end_ns"] - span["start_ns"]) / 1e9)
        terminal.say(
            _fitted(terminal.text((span["service"], colour)), service_width),
            _fitted(name, name_width),
            (f"{' ' * left}{'━' * size}".ljust(bar_width), "red" if span["error"] else colour),
            f" {took:>{_TIME_WIDTH}}",
            (_tokens(span), "dim"),
        )
        if span["error"]:
            terminal.say(" " * (service_width + 1), (f"✗ {span['error']}", "red"))
    if run.state not in cards.FINAL_RUN_STATES:
        terminal.note("The run has not ended, so the spans that are still open are missing.")


def _in_order(spans: list[Span]) -> Iterator[tuple[str, Span]]:
    """Each span after its parent, with its branch of the tree. An orphan is a root."""
    ids = {span["span_id"] for span in spans}
    children: dict[str, list[Span]] = defaultdict(list)
    for span in spans:
        children[span["parent_id"] if span["parent_id"] in ids else ""].append(span)

    def under(parent: Span, indent: str) -> Iterator[tuple[str, Span]]:
        for span in children[parent["span_id"]]:
            is_last = span is children[parent["span_id"]][-1]
            yield indent + ("└ " if is_last else "├ "), span
            yield from under(span, indent + ("  " if is_last else "│ "))

    for root in children[""]:
        yield "", root
        yield from under(root, "")


def _fitted(text: Text, width: int) -> Text:
    text.truncate(width, overflow="ellipsis", pad=True)
    return text + " "


def _tokens(span: Span) -> str:
    sent = span["attributes"].get("gen_ai.usage.input_tokens")
    received = span["attributes"].get("gen_ai.usage.output_tokens")
    return f" {sent}→{received} tokens" if sent or received else ""
