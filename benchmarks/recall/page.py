"""Writing a part's table and chart into docs/measurements/benchmarks.md."""

import os
import platform
import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "measurements" / "benchmarks.md"


def table(*rows: list[str]) -> str:
    heading, *body = rows
    return "\n".join(f"| {' | '.join(row)} |" for row in [heading, ["---"] * len(heading), *body])


def hardware() -> str:
    described = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", described.read_text()) if described.exists() else None
    return (
        f"Measured on {os.cpu_count()} cores ({model[1] if model else platform.machine()}),"
        f" Python {platform.python_version()}, with the embedded PostgreSQL."
    )


def replace_section(part: str, text: str) -> None:
    between = re.compile(rf"(<!-- {part} -->\n).*?(<!-- /{part} -->)", re.DOTALL)
    page, found = between.subn(lambda marks: f"{marks[1]}{text}\n{marks[2]}", PAGE.read_text())
    if not found:
        raise SystemExit(f"{PAGE} has no <!-- {part} --> section.")
    PAGE.write_text(page)


def chart(part: str, panels: dict[str, dict[str, float]]) -> None:
    """A panel of bars for each measure, as recall-PART.svg beside the page."""
    from matplotlib import rcParams
    from matplotlib.figure import Figure

    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": part})
    figure = Figure(figsize=(4.2 * len(panels), 2.2), layout="constrained")
    for axes, (title, bars) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        colours = ["#1f6f5c" if name == "Keepwell" else "#a9b2b0" for name in bars]
        drawn = axes.barh(list(bars), list(bars.values()), color=colours)
        axes.bar_label(drawn, fmt="%.1f", padding=3)
        axes.set_title(title, loc="left", fontsize=10)
        axes.set(xticks=[], xlim=(0, 1.2 * max(bars.values())))
        axes.invert_yaxis()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(PAGE.with_name(f"recall-{part}.svg"), metadata={"Date": None, "Creator": None})
