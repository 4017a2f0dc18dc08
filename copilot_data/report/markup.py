"""The Jinja2 environment of every report. It escapes whatever a template is given."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from copilot_core.formatting import interval, number


def templates(*folders: Path) -> Environment:
    """Return the templates in `folders`, and those that all reports share."""
    environment = Environment(
        loader=FileSystemLoader([*folders, Path(__file__).with_name("templates")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: "\N{EN DASH}" if value is None else value,
    )
    environment.filters |= {"number": number, "interval": interval}
    return environment


TEMPLATES = templates()
