"""The rules that every table of the config file follows."""

from typing import Annotated, Any

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    create_model,
    model_serializer,
)


class Section(BaseModel):
    """Frozen, with unknown keys and non-finite numbers refused.

    The string under a key is its entry in the manual.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )


class Overrides(Section):
    """A table in which a key that is left out is inherited. Its dump leaves it out too."""

    @model_serializer(mode="wrap")
    def _given_keys(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in dump(self).items() if value is not None}


def overrides_of(table: type[Section]) -> Any:
    """The `Overrides` with this table's keys and their bounds."""
    keys: dict[str, Any] = {
        key: (
            Annotated[field.annotation, *field.metadata] | None,
            Field(None, description=field.description),
        )
        for key, field in table.model_fields.items()
    }
    return create_model(f"{table.__name__}Overrides", __base__=Overrides, **keys)
