"""Self-contained HTML pages, in which every value is escaped, and the study report of a run."""

import json
from base64 import b64encode

from jinja2 import Environment, PackageLoader, StrictUndefined

from pilewright.reporting.figures import png
from pilewright.studies.runs import RunFolder

_TEMPLATES = Environment(
    loader=PackageLoader("pilewright.reporting"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["png_uri"] = lambda png: f"data:image/png;base64,{b64encode(png).decode()}"


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(values)


def write_report(run: RunFolder) -> None:
    """Write `report.html`, with each figure and file also beside it."""
    sections, simulated = run.sections(), run.record.simulated
    images = {
        chart.name: png(chart, stamp="SIMULATED" if simulated else "")
        for section in sections
        for chart in section.charts
    }
    config = json.dumps(run.record.config, indent=2)
    page = render("report.html", run=run.record, sections=sections, images=images, config=config)
    files = {f"{name}.png": image for name, image in images.items()}
    files |= {name: text.encode() for section in sections for name, text in section.files.items()}
    files["report.html"] = page.encode()
    run.report.mkdir(exist_ok=True)
    for name, content in files.items():
        (run.report / name).write_bytes(content)
