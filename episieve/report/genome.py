"""Figures along the genome: the Manhattan plot and the map of hits."""

import math
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from episieve.report.run import Run, Search
from episieve.report.style import BLUE, GREY, INK, MINUS_LOG10P, ORANGE, SKY, WIDTH, dots, legend_above, short

GENOME_WIDE = -np.log10(5e-8)
MAX_BANDS = 60
MAPPED_POINTS = 5000  # more would fill the map
NUMBERED_LOCI = 6


@dataclass(frozen=True)
class Genome:
    """The chromosomes end to end, from 0 to 1."""

    names: list[str]
    edges: np.ndarray
    places: pd.Series  # by SNP ID

    @classmethod
    def of(cls, snps: pd.DataFrame) -> "Genome":
        """SNPs are spaced by position, or evenly where most chromosomes have no positions that differ."""
        names = sorted(snps["CHR"].unique(), key=_natural)
        codes = pd.Index(names).get_indexer(snps["CHR"])
        offsets = snps["POS"] - snps["POS"].groupby(codes).transform("min")
        if offsets.groupby(codes).max().median() == 0:
            offsets = snps.groupby(codes).cumcount()
        spans = offsets.groupby(codes).max().to_numpy(float)
        gap = 0.15 * spans.mean() or 1
        edges = np.concatenate([[0], np.cumsum(spans + gap)])
        return cls(names, edges / edges[-1], (edges[codes] + gap / 2 + offsets) / edges[-1])

    def label(self, axis: Axis, letters: int, snps: pd.DataFrame) -> None:
        """Name as many chromosomes as `letters` has room for. A single one gets positions instead."""
        if len(self.names) == 1:
            low, high = snps["POS"].min(), snps["POS"].max()
            positions = [p for p in MaxNLocator(5, integer=True).tick_values(low, high) if low <= p <= high]
            places = np.interp(positions, [low, high], [self.places.min(), self.places.max()])
            axis.set_ticks(places, [f"{position:,.0f}" for position in positions])
            axis.set_label_text(f"Position on chromosome {short(self.names[0])}")
            return
        ticks: dict[float, str] = {}
        taken = -1.0
        for name, centre in zip(self.names, (self.edges[1:] + self.edges[:-1]) / 2, strict=True):
            text = short(name, 14)
            half = (1.1 * len(text) + 0.8 if axis.axis_name == "x" else 2.5) / letters / 2  # type: ignore[attr-defined]
            if centre - half >= taken:
                ticks[centre], taken = text, centre + half
        axis.set_ticks(list(ticks), list(ticks.values()))
        counted = f" ({len(ticks)} of {len(self.names):,} named)" if len(ticks) < len(self.names) else ""
        axis.set_label_text("Chromosome" + counted)


def _natural(name: str) -> list[str | int]:
    return [int(part) if k % 2 else part.casefold() for k, part in enumerate(re.split(r"(\d+)", name))]


def _name_points(axes: Axes, points: list[tuple[float, float, str]], room: tuple[float, float]) -> None:
    """Label each point unless an earlier label lies within `room` of it."""
    named: list[tuple[float, float]] = []
    backing = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 0.8}
    for x, y, text in points:
        if all(abs(x - a) > room[0] or abs(y - b) > room[1] for a, b in named):
            named.append((x, y))
            offset, side = ((-6, 2), "right") if x > 0.8 else ((6, 2), "left")
            axes.annotate(text, (x, y), offset, textcoords="offset points", ha=side, bbox=backing)


def main_effects(run: Run, genome: Genome) -> Figure:
    figure = Figure((WIDTH, 2.9))
    axes, snps = figure.subplots(), run.single_snps
    x, y = genome.places.to_numpy(), snps["LOG10P"].to_numpy()
    even = np.searchsorted(genome.edges, x) % 2 == 0
    for chosen, colour in ((~even, BLUE), (even, SKY)):
        dots(axes, x[chosen], y[chosen], colour, 4 if len(x) < 2000 else 2.5)
    axes.axhline(GENOME_WIDE, color=INK, linestyle="--", linewidth=0.8, label="P = 5 × 10⁻⁸")
    top = 1.12 * np.nanmax(y, initial=GENOME_WIDE)
    strong = snps.index.get_indexer(run.checks["strong"])
    dots(axes, x[strong], y[strong], ORANGE, 6, "Strong enough for condition_on", "D")
    best = np.flatnonzero(y == np.nanmax(y, initial=GENOME_WIDE))[:1]
    _name_points(axes, [(x[k], y[k], short(snps.index[k])) for k in [*strong, *best]], (0.2, top / 12))
    axes.set(xlim=(0, 1), ylim=(0, top), ylabel=f"{MINUS_LOG10P} of each SNP alone")
    genome.label(axes.xaxis, 110, snps)
    legend_above(axes)
    return figure


def hit_map(run: Run, search: Search, genome: Genome) -> Figure:
    figure = Figure((6.2, 6.2))
    axes, hits = figure.subplots(), search.hits[: MAPPED_POINTS // math.comb(search.order, 2)]
    significant = search.significant[: len(hits)]
    places = np.sort([genome.places.loc[hits[f"SNP{k}"]].to_numpy() for k in search.numbers], axis=0)
    first, second = (places[side] for side in np.triu_indices(search.order, 1))
    flagged = (hits["FLAGS"] != "NA").to_numpy()
    size = 7 if significant.sum() < 200 else 4
    for chosen, colour, width, marker, label in (
        (~significant, "#c4c4c4", 2.5, "o", "Listed, not significant"),
        (significant & flagged, ORANGE, size, "^", "Significant, flagged"),
        (significant & ~flagged, BLUE, size, "o", "Significant"),
    ):
        dots(axes, first[:, chosen].ravel(), second[:, chosen].ravel(), colour, width, label, marker)
    best = hits[significant].drop_duplicates("LOCUS")[:NUMBERED_LOCI]
    points = [
        (x, y, f"{locus:.0f}")
        for row, locus in best["LOCUS"].items()
        for x, y in zip(first[:, row], second[:, row], strict=True)
    ]
    _name_points(axes, points, (0.035, 0.03))
    if len(genome.names) <= MAX_BANDS:
        inner, faint = genome.edges[1:-1], {"color": "#e4e4e4", "linewidth": 0.6, "zorder": 0}
        axes.vlines(inner, inner, 1, **faint)  # type: ignore[arg-type]
        axes.hlines(inner, 0, inner, **faint)  # type: ignore[arg-type]
    axes.plot([0, 1, 0], [0, 1, 1], color=GREY, linewidth=0.6, zorder=0)
    axes.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01), aspect="equal")
    for axis in (axes.xaxis, axes.yaxis):
        genome.label(axis, 85, run.single_snps)
    if len(hits):
        title = (
            f"The best {len(hits):,} of {len(search.hits):,} listed" if len(hits) < len(search.hits) else None
        )
        axes.legend(loc="lower right", bbox_to_anchor=(1, 0.04), title=title)
    else:
        axes.text(0.7, 0.25, "No set could be tested.", ha="center")
    return figure
