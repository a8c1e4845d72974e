"""The picture of a locus: the risk or mean in each genotype cell of its best set."""

import math

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from episieve.report.run import Search
from episieve.report.style import INK, WIDTH, p_text, say, short

MOST_LOCI = {2: 6, 3: 4}
FEW = 5  # a cell of fewer samples is left uncoloured, so that its noise does not set the scale


def _genotypes(hit: pd.Series, k: int) -> list[str]:
    effect, other = (short(hit[f"{name}_ALLELE{k}"], 5) for name in ("EFFECT", "OTHER"))
    return [f"{other}/{other}", f"{other}/{effect}", f"{effect}/{effect}"]


def _table(axes: Axes, cells: pd.DataFrame, hit: pd.Series, scale: Normalize, style: str) -> None:
    colours = np.ones((3, 3, 4))
    for cell in cells.itertuples():
        row, column = int(cell.GENOTYPE1), int(cell.GENOTYPE2)
        if not cell.N:
            axes.text(column, row, "n = 0", ha="center", va="center", color="#666666", fontsize=7)
            continue
        level = float(scale(cell.MEAN))
        if cell.N >= FEW:
            colours[row, column] = colormaps["cividis"](level)
        ink = "white" if cell.N >= FEW and level < 0.55 else INK
        interval = f"{cell.LOW:{style}} to {cell.HIGH:{style}}\n" if np.isfinite(cell.LOW) else ""
        axes.text(
            column, row - 0.06, f"{cell.MEAN:{style}}", ha="center", va="bottom", color=ink, fontsize=10.5
        )
        size = min(7, 95 / max(len(interval), 1))
        axes.text(
            column,
            row + 0.02,
            f"{interval}n = {cell.N:,.0f}",
            ha="center",
            va="top",
            color=ink,
            fontsize=size,
        )
    edges = np.arange(4) - 0.5
    axes.pcolormesh(edges, edges, colours, edgecolors="#dddddd", linewidth=0.5)
    axes.set(xlabel=short(hit["SNP2"]), ylabel=short(hit["SNP1"]), ylim=(2.5, -0.5))
    axes.set_xticks(range(3), _genotypes(hit, 2))
    axes.set_yticks(range(3), _genotypes(hit, 1), rotation=90, va="center")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _number_style(means: pd.Series, binary: bool) -> str:
    """Enough digits to tell the cells apart, whatever the trait's units."""
    if binary:
        return ".2f"
    decimals = 1 - math.floor(math.log10(np.ptp(means) or 1))
    return f".{max(decimals, 0)}f" if decimals <= 4 and means.abs().max() < 1e6 else ".3g"


def locus_tables(search: Search, binary: bool) -> Figure:
    """The best significant loci, or the best locus where none is significant."""
    shown = search.hits.drop_duplicates("LOCUS").assign(
        SIGNIFICANT=lambda hits: search.significant[hits.index]
    )
    shown = shown[shown["LOCUS"].isin(search.cells["LOCUS"])]
    shown = (
        shown[shown["SIGNIFICANT"]][: MOST_LOCI[search.order]] if shown["SIGNIFICANT"].any() else shown[:1]
    )
    if shown.empty:
        figure = Figure((WIDTH, 0.6))
        say(figure.subplots(), "No set could be tested.")
        return figure
    columns = min(len(shown), 3) if search.order == 2 else 1
    rows, panels = math.ceil(len(shown) / columns), 1 if search.order == 2 else 3
    figure = Figure((WIDTH / 3 * max(columns * panels, 1.15), 3.2 * rows))
    decided_by = search.summary["decided_by"]
    places = figure.subfigures(rows, columns, squeeze=False).flat
    for place, (_, hit) in zip(places, shown.iterrows(), strict=False):
        cells = search.cells[search.cells["LOCUS"] == hit["LOCUS"]]
        means = cells["MEAN"][cells["N"] >= min(FEW, cells["N"].max())]
        scale, style = Normalize(means.min(), means.max(), clip=True), _number_style(means, binary)
        verdict = f"{decided_by} {p_text(hit[decided_by])}"
        if not hit["SIGNIFICANT"]:
            verdict += ", not significant"
        elif hit["FLAGS"] != "NA":
            verdict += f"; flag: {short(hit['FLAGS'].replace(',', ', '), 17)}"
        place.suptitle(f"Locus {hit['LOCUS']:.0f}: {'risk' if binary else 'mean'} by genotype\n{verdict}")
        for third, axes in enumerate(place.subplots(1, panels, squeeze=False).flat):
            if search.order == 3:
                axes.set_title(f"{short(hit['SNP3'])} = {_genotypes(hit, 3)[third]}")
            _table(
                axes, cells[cells["GENOTYPE3"] == third] if search.order == 3 else cells, hit, scale, style
            )
    return figure
