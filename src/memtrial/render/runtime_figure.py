"""Total runtime against context window: a panel a family of systems, and a line a split."""

from collections.abc import Mapping
from pathlib import Path

from memtrial.files import replacing
from memtrial.subtasks import SPLITS

Runtimes = Mapping[str, Mapping[int, Mapping[str, float]]]  # family, window in tokens, split: seconds
# Okabe and Ito's colours, each with a marker of its own.
_STYLES = (("#0072B2", "o"), ("#E69F00", "s"), ("#009E73", "^"), ("#CC79A7", "D"))


def write_runtime_figure(runtimes: Runtimes, folder: Path) -> list[str]:
    import matplotlib.style
    from matplotlib.figure import Figure

    # With a fixed salt and no date, the same numbers give the same bytes.
    with matplotlib.style.context(["default", {"svg.hashsalt": "memtrial", "font.size": 9, "pdf.fonttype": 42}]):
        figure = Figure(figsize=(7, 3))
        figure.subplots_adjust(left=0.1, right=0.98, bottom=0.27, top=0.9, wspace=0.06)
        panels = figure.subplots(1, len(runtimes), sharey=True, squeeze=False)[0]
        for panel, (family, by_window) in zip(panels, runtimes.items(), strict=True):
            for split, (colour, marker) in zip(SPLITS, _STYLES, strict=True):
                points = sorted((window, found[split]) for window, found in by_window.items() if split in found)
                panel.plot(*zip(*points, strict=True), color=colour, marker=marker, ms=4, label=split.replace("_", " "))
            panel.set_xscale("log", base=2)
            panel.set_xticks(sorted(by_window), [str(window) for window in sorted(by_window)], fontsize=7)
            panel.set(title=family, xlabel="Context window (tokens)")
            panel.grid(alpha=0.3)
        panels[0].set(ylabel="Total runtime (s)", ylim=(0, None))
        figure.legend(*panels[0].get_legend_handles_labels(), loc="lower center", ncols=4, frameon=False, fontsize=8)
        unstamped = {
            "svg": {"Date": None, "Creator": None},
            "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
        }
        for kind, metadata in unstamped.items():
            with replacing(folder / f"runtime.{kind}") as file, matplotlib.rc_context({"pdf.compression": 0}):
                figure.savefig(file, format=kind, metadata=metadata)
    return [f"runtime.{kind}" for kind in unstamped]
