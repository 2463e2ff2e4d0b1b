"""The `surecut` command. Each job's options are made from its workflow, on first use."""

import io
import os
import signal
import sys
from importlib import import_module
from typing import Any

import click

from surecut import __version__
from surecut.errors import Question, SurecutError
from surecut.jobs import JOBS

BAD_INPUT, INTERRUPTED = 2, 130

_COMMANDS = [name for name, job in JOBS.items() if not job.variant_of]
_TOOLS = {
    "report": ("report", "Write a rule's promise and evidence as one HTML file."),
    "app": ("app", "Open the page, served from this machine only."),
    "samples": ("app", "Copy the sample files into a folder."),
}


class _Commands(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            if isinstance(sys.stdout.buffer, io.FileIO):
                # Unbuffered, as under PYTHONUNBUFFERED, a short write would pass for a whole one.
                encoding = sys.stdout.encoding
                sys.stdout = open(sys.stdout.fileno(), "w", encoding=encoding, closefd=False)  # noqa: SIM115
            # Redirected output on Windows has a code page that lacks most of our symbols.
            sys.stdout.reconfigure(errors="backslashreplace")
        # Click would also expand `~`, `*` and `%NAME%` in column names, and a cluster's patterns.
        kwargs["windows_expand_args"] = False
        return super().main(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_COMMANDS, *_TOOLS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _COMMANDS:
            from surecut.cli.jobs import job_command

            return job_command(cmd_name)
        if cmd_name not in _TOOLS:
            return None
        module, summary = _TOOLS[cmd_name]
        command: click.Command = getattr(import_module(f"{__name__}.{module}"), cmd_name)
        command.help = summary
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        # Click's own listing would import every job.
        with formatter.section("Jobs"):
            formatter.write_dl([(name, JOBS[name].summary) for name in _COMMANDS])
        with formatter.section("Tools"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _TOOLS.items()])

    def invoke(self, ctx: click.Context) -> None:
        # A polite kill unwinds like Ctrl-C, which removes unfinished files.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            try:
                super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except Question as question:
            from surecut.cli.terminal import question_text

            click.echo(question_text(question), err=True)
            ctx.exit(BAD_INPUT)
        except SurecutError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(BAD_INPUT)
        except MemoryError:
            click.echo("Error: out of memory. Use fewer rows, or a larger machine.", err=True)
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt:
            click.echo("Stopped. Unfinished files were not written.", err=True)
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            _discard_output()  # The reader, such as `head`, has all it wants.
        except OSError as error:
            _discard_output()
            action = f"use {error.filename}" if error.filename else "finish the output"
            click.echo(f"Error: Cannot {action}: {error.strerror}. Check the disk.", err=True)
            ctx.exit(BAD_INPUT)


def _discard_output() -> None:
    """Keeps Python's last flush quiet."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="surecut")
def main() -> None:
    """Turn a model's scores into a rule you can rely on.

    Exit status: 0 done, 2 bad input or a question to answer, 3 alarm.
    """
