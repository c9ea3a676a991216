"""Render a template into one HTML file that needs no network.

A template extends `base.jinja` and may import the macros of `kit.jinja`. Every value is escaped.
"""

import base64
import io
import math
import os
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image

from framegate.factory.reports.saving import save
from framegate.factory.store.locations import Location
from framegate.gate.errors import InputError


def render_page(template: Path, **context: object) -> str:
    environment = Environment(
        loader=FileSystemLoader([template.parent, Path(__file__).parent]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "percent": percent, "inline": inline}
    return environment.get_template(template.name).render(context)


def check_page_path(path: Location) -> None:
    """A slip of the hand must not replace a config or a part of a release with a page."""
    if path.suffix.lower() not in (".html", ".htm") or os.path.isdir(str(path)):  # noqa: PTH112
        raise InputError(f"{path}: must name an .html file")


def save_page(path: Location, html: str) -> None:
    check_page_path(path)
    save(path, html.encode(errors="backslashreplace"))


def inline(picture: Image.Image, quality: int | None = None) -> str:
    """A picture as a URL that holds it: exact, or lossy at a `quality` up to 100."""
    buffer = io.BytesIO()
    if quality is None:
        picture.save(buffer, "WEBP", lossless=True, quality=30, method=1)
    else:
        picture.save(buffer, "WEBP", quality=quality, method=2)
    return f"data:image/webp;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def number(value: float | None, digits: int = 3) -> str:
    """Thousands in full, and anything smaller to some significant digits."""
    if value is None:
        return "\N{EN DASH}"
    if math.isfinite(value) and (10**digits <= abs(value) + 0.5 < 1e12):
        return f"{value:,.0f}"
    return f"{value:.{digits}g}"


def percent(share: float | None, decimals: int = 1) -> str:
    return number(None) if share is None else f"{share:.{decimals}%}"
