"""A run's answer on stdout, as it is written.

A terminal shows a preview, which the finished report replaces. A pipe cannot take anything back, so
it gets only the report's own text, and a task's text goes to stderr.
"""

import sys
from typing import TYPE_CHECKING

from cardmesh import v1 as pb
from cardmesh.cli import terminal
from cardmesh.client.streaming import Narrator
from cardmesh.schema import payloads

if TYPE_CHECKING:
    from rich.live import Live


class AnswerView:
    def __init__(self, *, silent: bool = False) -> None:
        self._silent = silent
        self._tasks, self._report = Narrator(), Narrator()
        self._piped = ""
        self._preview = ""
        self._live: Live | None = None
        self._is_mid_line = False

    def show(self, event: pb.RunEvent) -> None:
        """Call this before anything else is printed about the event."""
        if self._silent:
            return
        is_reports = event.HasField("section_written") or (
            event.HasField("text") and not event.text.task_id
        )
        news = (self._report if is_reports else self._tasks).tell(event)
        if terminal.out.is_terminal:
            self._preview += news
        elif is_reports:
            self._pipe(news)
        elif news:
            terminal.write(news, sys.stderr)
            self._is_mid_line = not news.endswith("\n")
        if not event.HasField("text"):
            self.pause()
        elif self._preview:
            self._draw()

    def pause(self) -> None:
        """Makes way for a line on stderr."""
        if self._live:
            self._live.stop()
        if self._is_mid_line:
            terminal.tell()
        self._live, self._is_mid_line = None, False

    def finish(self, run: pb.Run) -> None:
        """Prints whatever of the answer is not out yet."""
        self.pause()
        if self._piped:
            self._pipe(self._report.reach(run.report.markdown))
            print(flush=True)
            return
        terminal.tell()
        if run.report.markdown:
            terminal.markdown(run.report.markdown)
        elif run.output_json:
            terminal.print_json(payloads.loads(run.output_json))

    def _pipe(self, news: str) -> None:
        """Line ends are held back until more follows, so that the output has just one."""
        written = len(self._piped.rstrip("\n"))
        self._piped += news
        terminal.write(self._piped.rstrip("\n")[written:], sys.stdout)

    def _draw(self) -> None:
        from rich.live import Live

        tail = "\n".join(self._preview.splitlines()[-terminal.out.height // 2 :])
        if self._live is None:
            self._live = Live(console=terminal.out, transient=True, auto_refresh=False)
            self._live.start()
        self._live.update(terminal.rendered(tail), refresh=True)
