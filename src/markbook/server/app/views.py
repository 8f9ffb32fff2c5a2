"""Moved to `screen` and `screen_views`."""

from markbook.server.app.screen import *  # noqa: F403
