"""Options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object a line.")
config = click.option("--config", "config_path", type=PATH, required=True, help="The config file.")
optional_config = click.option(
    "--config", "config_path", type=PATH, help="A config or recipe file; else the default recipe."
)
