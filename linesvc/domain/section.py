"""The rules that every table of the config file follows."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """Frozen, with unknown keys and non-finite numbers refused.

    The string under a key is its entry in the manual.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )
