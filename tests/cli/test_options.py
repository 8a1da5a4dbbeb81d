import click
import pytest

from linesvc.cli import main


def test_no_option_takes_a_number_that_is_not_finite():
    commands = [main.get_command(None, name) for name in main.list_commands(None)]
    options = [
        (command.name, option)
        for command in commands
        for option in command.params
        if isinstance(option.type, click.types.FloatParamType)
    ]
    assert options
    for name, option in options:
        for text in ("nan", "inf", "-inf"):
            with pytest.raises(click.BadParameter):
                pytest.fail(f"{name} {option.opts} takes {option.type.convert(text, option, None)}")
