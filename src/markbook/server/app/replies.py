"""What every reply to the page is built from. scripts/app_types.py turns the routes' replies into the page's types."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from markbook.notices import on_page


class View(BaseModel):
    """A reply, or a part of one. The page knows it by its name less any final "View", and has all its fields.

    Each phrase in it is worded when it is made, in the language of the request. So a view is never kept for another.
    """

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    @model_validator(mode="before")
    @classmethod
    def _worded(cls, fields: Any) -> Any:
        return on_page(fields)
