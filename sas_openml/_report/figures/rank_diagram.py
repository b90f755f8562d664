"""The critical-difference diagram of Demsar (2006)."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sas_openml._analysis import Comparison
from sas_openml._analysis.verdict.wording import count
from sas_openml._report.figures.looks import INK, Look
from sas_openml._report.figures.scales import Scale
from sas_openml._report.figures.sheet import COLUMN, MARGIN, ROW, SMALL, Sheet, label, width_of

_SHORTEST_AXIS = 1.2


def rank_diagram(comparison: Comparison, looks: Mapping[str, Look], surface: type[Sheet]) -> Sheet:
    """With too few datasets for a test, only the ranks are drawn."""
    from scikit_posthocs import critical_difference_diagram

    ranks = comparison.ranks.sort_values(kind="stable")
    n, is_tested, reach = len(ranks), comparison.enough_datasets, comparison.critical_difference
    is_joined = np.abs(ranks.to_numpy() - ranks.to_numpy()[:, None]) < reach * is_tested
    p_values = pd.DataFrame(is_joined.astype(float), ranks.index, ranks.index)
    texts = {name: f" {label(name)} ({rank:.2f}) " for name, rank in ranks.items()}
    widths = [width_of(text, looks[name].is_focus) for name, text in texts.items()]
    left, right = max(0.55, *widths[: (n + 1) // 2]) + 0.02, max(widths[n // 2 :]) + 0.02
    width = max(COLUMN, left + right + _SHORTEST_AXIS + 0.02 * n)
    top, length, pad = 0.58 if is_tested else 0.38, width - left - right, 0.08 * (n - 1)
    # The library decides how many rows it needs only as it draws.
    trial = surface(1, 1).axes(0, 0, 1, 1)
    rows = (
        -min(
            text.get_position()[1]
            for text in critical_difference_diagram(ranks, p_values, ax=trial)["labels"]
        )
        + 0.5
    )
    sheet = surface(width, top + rows * ROW + MARGIN)
    axes = sheet.axes(left, top, length, rows * ROW)
    drawn = critical_difference_diagram(
        ranks,
        p_values,
        ax=axes,
        label_fmt_left="{label}",
        label_fmt_right="{label}",
        color_palette={name: looks[name].colour for name in ranks.index},
        elbow_props={"linewidth": 0.9},
        crossbar_props={"color": INK},
        text_h_margin=pad,
    )
    axes.set(
        xlim=(1 - pad, n + pad), ylim=(-rows, 0), xticks=range(1, n + 1, int(0.16 * n / length) + 1)
    )
    axes.spines["top"].set(visible=True, bounds=(1, n))
    axes.tick_params(pad=3)
    for text, marker in zip(drawn["labels"], drawn["markers"], strict=True):
        look = looks[name := text.get_text()]
        text.set(text=texts[name], color=INK, weight="bold" if look.is_focus else "normal")
        marker.remove()
        sheet.marks(left + length * Scale(1 - pad, n + pad).place(ranks[name]), top, look)

    title = f"Mean rank over {count(comparison.n_datasets, 'dataset')} (1 is best)"
    sheet.text(width / 2, 0.11, title, "center")
    if is_tested:
        start, end = left + length * Scale(1 - pad, n + pad).place([1, 1 + reach])
        sheet.line([start, start, end, end], [0.33, 0.29, 0.29, 0.33])
        sheet.text(start - 0.05, 0.3, f"CD = {reach:.2f}", "right", size=SMALL)
    return sheet
