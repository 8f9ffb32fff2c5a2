"""The example class that comes with Markbook."""

from importlib.resources import files

from markbook.translation import current_language


def example_class() -> dict[str, bytes]:
    """Its files by name: in the language in use if there is such a class, else in English."""
    folder = files("markbook") / "example"
    if (own := folder / current_language()).is_dir():
        folder = own
    return {item.name: item.read_bytes() for item in folder.iterdir() if item.is_file()}
