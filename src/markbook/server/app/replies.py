"""What every reply to the page is built from. scripts/app_types.py turns the routes' replies into the page's types."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict

from markbook.notices import on_page

# A notice, worded for the page: with a control for its remedy, and no flag.
Said = Annotated[str, BeforeValidator(on_page)]


class View(BaseModel):
    """A reply, or a part of one. The page knows it by its name less any final "View", and has all its fields."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)
