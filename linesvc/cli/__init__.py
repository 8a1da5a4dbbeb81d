"""The command line. Each command is the `command` of the module with its name."""

import importlib
import io
import pkgutil
import sys
from typing import Any

import click

from linesvc import __version__
from linesvc.app.windows import prepare_process
from linesvc.domain.errors import ConfigError, InputError


class _Commands(click.Group):
    """Imports only the command that is called, since some take a second to load."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (module.name for module in pkgutil.iter_modules(__path__))
        return sorted(name for name in names if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        prepare_process()  # Ahead of the command's imports.
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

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


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="linesvc")
def main() -> None:
    """Inspect the marks and the rubber of every tire on a conveyor."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A Windows console may lack a barcode's letters.
            stream.reconfigure(errors="backslashreplace")
