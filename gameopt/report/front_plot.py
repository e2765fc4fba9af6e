"""`gameopt.plot`: fronts from any source, as a figure or an interactive page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.typing import ColorType

from gameopt.analysis import decision_making
from gameopt.analysis.front_overlay import Overlay, build_overlay
from gameopt.analysis.front_sources import load_sources, rename_sources
from gameopt.core.errors import GameoptError, unknown_name
from gameopt.core.objectives import Objective
from gameopt.plotting.fronts import plot_fronts
from gameopt.plotting.legend import legend_below
from gameopt.plotting.style import save_figure

from .explorer import Mark, Series, build_explorer
from .html import render_explorer_page
from .tables import Table

SUFFIXES = (".pdf", ".svg", ".png", ".html")
MAX_WEIGHTS_IN_LABEL = 4

type NameArgument = str | Sequence[str]
type Weights = Sequence[float] | Mapping[str, float]


def _validate_column_names(parameter_name: str, column_names: NameArgument) -> Sequence[str]:
    """Return `column_names`, the argument of `parameter_name`, as a sequence of strings."""
    if isinstance(column_names, str):
        return [column_names]
    if not (isinstance(column_names, Sequence) and all(isinstance(name, str) for name in column_names)):
        raise GameoptError(
            f"{parameter_name} must be a column name or a list of column names, got {column_names!r}. "
            'The columns of an array are named "f1", "f2" and so on.'
        )
    return column_names


def read_fronts(
    sources: Sequence[object],
    objectives: Sequence[Objective] | None = None,
    maximize: NameArgument = (),
    minimize: NameArgument = (),
    labels: NameArgument | None = None,
    by: str | None = None,
    problem: str | None = None,
) -> Overlay:
    """Read the fronts in `sources`. The parameters are those of `plot`."""
    fronts_by_source = [load_sources(source, problem) for source in sources]
    if labels is not None:
        labels = [labels] if isinstance(labels, str) else labels
        if len(fronts_by_source) == 1 < len(labels):  # The labels name the fronts within the only source.
            fronts_by_source = [[front] for front in fronts_by_source[0]]
        if len(labels) != len(fronts_by_source):
            raise GameoptError(
                f"labels={labels!r} must have one label for each source, got {len(labels)} for {len(fronts_by_source)}."
            )
        fronts_by_source = [
            rename_sources(source_fronts, str(label))
            for source_fronts, label in zip(fronts_by_source, labels, strict=True)
        ]
    unordered_objectives = [
        *(Objective(name, "maximize") for name in _validate_column_names("maximize", maximize)),
        *(Objective(name, "minimize") for name in _validate_column_names("minimize", minimize)),
    ]
    return build_overlay(
        [front for source_fronts in fronts_by_source for front in source_fronts], objectives, unordered_objectives, by
    )


def _order_weights(weights: Weights, overlay: Overlay) -> Sequence[float]:
    """Return `weights` in the order of the objectives of `overlay`."""
    objective_names = [objective.name for objective in overlay.objectives]
    if not isinstance(weights, Mapping):
        if not overlay.has_explicit_order:
            raise GameoptError(
                f"weights={weights!r} is ambiguous, because the objectives have no explicit order. "
                f"Specify each weight with its objective's name: {', '.join(objective_names)}."
            )
        return weights
    for name in weights.keys() - set(objective_names):
        raise unknown_name("objective", name, objective_names)
    if missing_names := [name for name in objective_names if name not in weights]:
        raise GameoptError(
            f"weights={weights!r} has no entry for the objective {missing_names[0]!r}. Specify 0 to ignore it."
        )
    return [weights[name] for name in objective_names]


def _format_weights_label(objectives: Sequence[Objective], weights: Sequence[float]) -> str:
    if len(objectives) > MAX_WEIGHTS_IN_LABEL:
        return "Chosen by weights"
    pairs = zip(objectives, weights, strict=True)
    return "Weights: " + ", ".join(f"{objective.name} = {float(weight):g}" for objective, weight in pairs)


@dataclass(frozen=True)
class MarkedFronts:
    """Fronts, and the points that are marked on them."""

    overlay: Overlay
    marks: dict[str, dict[str, int]]
    """For each legend label, the marked row of each front."""

    @classmethod
    def from_overlay(cls, overlay: Overlay, mark_knee: bool, weights: Weights | None) -> Self:
        """Mark each front's knee if `mark_knee` is true, and its compromise point if `weights` is not None."""
        objectives = overlay.objectives
        scores_by_front = {name: front.scores for name, front in overlay.fronts.items() if len(front.scores)}
        marks = {}
        if mark_knee:
            marks["Knee"] = {name: decision_making.knee(F, objectives) for name, F in scores_by_front.items()}
        if weights is not None:
            ordered_weights = _order_weights(weights, overlay)
            rows_by_front = {
                name: decision_making.compromise(F, objectives, ordered_weights) for name, F in scores_by_front.items()
            }
            marks[_format_weights_label(objectives, ordered_weights)] = rows_by_front
        return cls(overlay, marks)

    def draw_fronts(self, ax: Axes | None = None, colors: Sequence[ColorType] | None = None) -> Axes:
        """Draw the fronts and a legend in `ax`, or in a new figure if `ax` is None, and return the axes."""
        has_default_size = list(mpl.rcParams["figure.figsize"]) == list(mpl.rcParamsDefault["figure.figsize"])
        is_resizable = ax is None and has_default_size
        scores_by_front = {name: front.scores for name, front in self.overlay.fronts.items()}
        ax = plot_fronts(scores_by_front, self.overlay.objectives, ax, colors=colors, marks=self.marks)
        legend_below(ax)
        if is_resizable:  # Add the legend's height, so that the axes' size is unchanged.
            figure = ax.figure.figure
            figure.set_figheight(figure.get_figheight() + figure.legends[0].get_window_extent().height / figure.dpi)
        return ax

    def render_html(self) -> str:
        """Return a self-contained HTML page with an explorer of `self.overlay` and `self.marks`."""
        fronts = self.overlay.fronts
        series = [
            Series(name, front.scores, front.X, format_genome=front.space.format_in_full)
            if front.space is not None and front.X is not None
            else Series(name, front.scores)
            for name, front in fronts.items()
        ]
        labels_by_point: dict[tuple[int, int], list[str]] = {}
        for label, rows_by_front in self.marks.items():
            for name, row in rows_by_front.items():
                labels_by_point.setdefault((list(fronts).index(name), row), []).append(label.partition(":")[0])
        marks = [Mark(*point, ", ".join(labels)) for point, labels in labels_by_point.items()]
        caption = " ".join(f"{label}." for label in self.marks if ":" in label)
        return render_explorer_page("Pareto fronts", build_explorer(series, self.overlay.objectives, marks, caption))

    def write_file(self, path: Path, ax: Axes | None = None) -> None:
        """Write the plot to `path`, in the format of its suffix. Pass `ax` if the fronts are already drawn in it."""
        suffix = path.suffix.lower()
        if suffix not in SUFFIXES:
            raise GameoptError(f"out must end in .pdf, .svg, .png or .html, got {str(path)!r}.")
        if suffix == ".html":
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(self.render_html(), encoding="utf-8")
        else:
            save_figure((ax or self.draw_fronts()).figure, path)

    def build_mark_tables(self) -> list[Table]:
        """Return a table of the marked points for each legend label. Row numbers start at 1."""
        header = ["front", "row", *(objective.name for objective in self.overlay.objectives)]
        fronts = self.overlay.fronts
        return [
            Table(
                label,
                header,
                [[name, row + 1, *fronts[name].scores[row].tolist()] for name, row in rows_by_front.items()],
            )
            for label, rows_by_front in self.marks.items()
        ]


def plot(
    *sources: object,
    out: str | Path | None = None,
    objectives: Sequence[Objective] | None = None,
    maximize: NameArgument = (),
    minimize: NameArgument = (),
    knee: bool = False,
    weights: Weights | None = None,
    labels: NameArgument | None = None,
    by: str | None = None,
    problem: str | None = None,
    colors: Sequence[ColorType] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot Pareto fronts in the same axes, with a legend, using your matplotlib settings.

    Runs, studies, pymoo results and DEAP individuals define the direction of each objective. For tables and arrays,
    specify it with `maximize` and `minimize` or with `objectives`, or plot them together with a run. Every input
    point is drawn, dominated or not.

    Args:
        sources: Any mix of a `Result`, a `Study`, the directory of either, a CSV file, a data frame, an array with a
            row per point, a pymoo result and a list of DEAP individuals. The keys of a dictionary name its sources.
        out: A .pdf, .svg or .png file, or .html for an interactive page. It is replaced if it exists.
        objectives: The axes in order, such as `result.objectives`. Columns are matched by name.
        maximize: The names of the columns where higher is better. Columns without names are f1, f2 and so on.
        minimize: The names of the columns where lower is better.
        knee: Whether to mark each front's `knee`.
        weights: The weights of the `compromise` to mark on each front, by objective name or in the order of the axes.
        labels: Each source's name in the legend.
        by: A column, such as "algorithm", whose values split each table into several fronts.
        problem: The label of one of a study's problems, if it has several.
        colors: A matplotlib color for each front in the figure.
        ax: The axes to draw in. Default: those of a new figure.

    Returns:
        The matplotlib axes.

    Raises:
        GameoptError: If a source cannot be read, the direction of an objective is unknown, `labels`, `weights` or
            `colors` do not match the fronts, or `out` has an unsupported suffix.

    Example:
        >>> result = gameopt.optimize("ipd", "random", budget=200, seed=1)
        >>> ax = gameopt.plot({"Random": result, "Baseline": [[320, 120], [380, 230]]}, knee=True, out="fronts.pdf")
    """
    overlay = read_fronts(sources, objectives, maximize, minimize, labels, by, problem)
    marked_fronts = MarkedFronts.from_overlay(overlay, knee, weights)
    ax = marked_fronts.draw_fronts(ax, colors)
    if out is not None:
        marked_fronts.write_file(Path(out), ax)
    return ax
