"""The one way to write an HTML page: a single file that opens with no network."""

import html
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from sabatier.files import replacing

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c8c8c", "#f0e442"]


def write_page(path: Path, template: str, **values: Any) -> None:
    """Fill `templates/<template>.html.j2`, which extends `base.html.j2`. Text is escaped.

    In a template, `figure | plot` draws a Plotly figure or its dict, and `frame | table` a table.
    """
    environment = Environment(
        loader=PackageLoader("sabatier.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(plot=_plot, table=_table)
    page = environment.get_template(f"{template}.html.j2")
    text = page.render(plotly=Markup(get_plotlyjs()), colours=COLOURS, **values)
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def plot_text(text: object) -> str:
    """Users' text for a label inside a figure, where Plotly would read tags and links."""
    return html.escape(str(text), quote=False)


def _plot(figure: Mapping[str, Any] | Any, name: str = "") -> Markup:
    # Plotly's encoder writes < and > as escapes, so no text can end the script element.
    return Markup(
        '<div class="plot" data-name="{}"><script type="application/json">{}</script></div>'
    ).format(name, Markup(to_json_plotly(figure)))


def _table(frame: pd.DataFrame, decimals: int = 3) -> Markup:
    with pd.option_context("display.max_colwidth", None):
        table = frame.to_html(
            index=False, border=0, na_rep="", float_format=f"{{:.{decimals}f}}".format
        )
    return Markup('<div class="table">{}</div>').format(Markup(table))
