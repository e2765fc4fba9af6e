"""The HTML representation of a result in a notebook."""

from base64 import b64encode

from jinja2 import Template

from gameopt.core.result import Result
from gameopt.plotting.fronts import plot_front
from gameopt.plotting.style import render_figure

from .run.tables import build_summary_table

_CSS_PIXELS_PER_INCH = 90
_OUTPUT_TEMPLATE = Template(
    """<table>{% for name, value in rows %}
<tr><th style="text-align: left">{{ name }}</th><td style="text-align: left">{{ value }}</td></tr>{% endfor %}
</table>{% if png_base64 %}
<img alt="The run's front" width="{{ width }}" style="max-width: 100%" src="data:image/png;base64,{{ png_base64 }}">
{% endif %}""",
    autoescape=True,
)


def render_result_html(result: Result) -> str:
    """Return the summary table of `result` as HTML, followed by a figure of its front unless that is empty."""
    rows = build_summary_table(result).cells()
    if not len(result.F):
        return _OUTPUT_TEMPLATE.render(rows=rows)
    figure = plot_front(result).figure.figure
    png_base64 = b64encode(render_figure(figure, "png")).decode()
    width = round(_CSS_PIXELS_PER_INCH * figure.get_figwidth())
    return _OUTPUT_TEMPLATE.render(rows=rows, png_base64=png_base64, width=width)
