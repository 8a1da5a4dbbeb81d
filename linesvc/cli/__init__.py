"""The command line. Each command is the `command` of the module with its name."""

import importlib
import io
import sys
from typing import Any

import click

from linesvc import __version__
from linesvc.app.windows import prepare_process
from linesvc.domain.errors import ConfigError, InputError

# Written out here, so that the help needs no command's imports.
COMMANDS = {
    "Try it": {
        "demo": "Run a simulated line, and score the station on it.",
        "sim": "Run the simulated devices for a station of your own.",
        "fault": "Switch a simulated fault on or off.",
        "render": "Write pictures of simulated tires.",
        "bench": "Time the inspection on this PC.",
    },
    "Set it up": {
        "setup": "Set a station up in a browser; tend molds and repairs.",
        "check": "Test the config and every link.",
        "teach": "Measure the recipe from pictures of good tires.",
        "train": "Learn the molds from pictures of good tires.",
        "evaluate": "Score a surface model on sorted pictures.",
        "inspect": "Find marks and damage in pictures of whole tires.",
        "grade": "Grade pictures of single marks.",
        "catalog": "Write the operator's words, to translate or correct.",
    },
    "Run the line": {
        "run": "Run the station.",
        "apply": "Put a changed recipe or model in force.",
        "changes": "List who changed what, and when.",
        "outbox": "Show the reports that wait to be sent.",
    },
    "Assure quality": {
        "trace": "Show all that is known of one tire.",
        "report": "Write the report of a shift or a period.",
        "export": "Write records to a CSV file.",
        "review": "Let an inspector judge stored tires in a browser.",
        "accept": "Accept what a repair has left on a tire.",
        "replay": "Judge stored tires again, with other settings.",
        "repeatability": "Measure how well results repeat.",
    },
    "Keep the data safe": {
        "backup": "Copy the records and settings.",
        "restore": "Bring a backup back.",
        "salvage": "Rebuild a damaged database.",
    },
}


class _Commands(click.Group):
    """Imports only the command that is called, since some take a second to load."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for group in COMMANDS.values() for name in group]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for job, group in COMMANDS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), words) for name, words in group.items()])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        prepare_process()  # Ahead of the command's imports.
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command:
            _refuse_repeats(command, click.Context(command, ctx, name), rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (ConfigError, InputError, OSError) as error:
            named = (
                isinstance(error, OSError)
                and error.filename
                and f"{error.filename}: {error.strerror}"
            )
            click.echo(f"Error: {named or error}", err=True)
            ctx.exit(2 if isinstance(error, ConfigError) else 1)


def _refuse_repeats(command: click.Command, ctx: click.Context, args: list[str]) -> None:
    """Of an option that takes one value, click would keep the last and drop the others."""
    *_, given = command.make_parser(ctx).parse_args(list(args))
    for option in given:
        takes_one = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
        if takes_one and given.count(option) > 1:
            raise click.UsageError(f"{option.opts[0]} is given more than once; give one.", ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="linesvc")
def main() -> None:
    """Inspect the marks and the rubber of every tire on a conveyor."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A Windows console may lack a barcode's letters.
            stream.reconfigure(errors="backslashreplace")
