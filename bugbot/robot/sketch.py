"""What a program has plotted and drawn, and the file that its plots end up in."""

import atexit
import csv
import io
import logging
import sys
from pathlib import Path
from typing import Any

from bugbot.files import as_text, explain, free_name, write_whole
from bugbot.pictures import Layer
from bugbot.robot.route import Thinned

log = logging.getLogger("bugbot")

MOST_NAMES = 8  # of plots, and of drawings
_HEADER = "seconds,name,value\n"


class Sketch:
    """A layer's points are measured as the robot's raw pose is, so a later reset does not move them."""

    def __init__(self) -> None:
        self.plots: dict[str, Thinned] = {}  # of seconds and value
        self.layers: dict[str, Layer] = {}
        self.changes = 0

    def add_point(self, name: str, seconds: float, value: float) -> None:
        series = self.plots.get(name) or Thinned()
        series.add((seconds, value))
        if not self.plots:
            plot_file.include(self)
        self.plots[name] = series
        self.changes += 1

    def set_layer(self, name: str, layer: Layer) -> None:
        self.layers[name] = layer
        self.changes += 1

    def pack(self, most_points: int) -> tuple[Any, Any]:
        """As plain data, for `unpack` in another process. Any thread may call it."""
        plots = {name: series.at_most(most_points) for name, series in self.plots.copy().items()}
        return plots, {name: tuple(layer) for name, layer in self.layers.copy().items()}

    def unpack(self, plots: Any, layers: Any) -> None:
        self.plots = {name: Thinned() for name in plots}
        for name, series in self.plots.items():
            series.points = plots[name]
        self.layers = {name: Layer(*layers[name]) for name in layers}
        self.changes += 1


class PlotFile:
    """NAME_plot.csv, beside the program NAME.py. A notebook has none."""

    def __init__(self) -> None:
        self.is_wanted = True
        self.script: Path | None = None  # if we ran it; its threads may plot once it is no longer __main__
        self._sketches: list[Sketch] = []  # one for each connect()
        self._path = Path()

    def include(self, sketch: Sketch) -> None:
        main = sys.modules["__main__"]
        script = self.script or Path("" if main.__spec__ else getattr(main, "__file__", "")).absolute()
        if self.is_wanted and not self._sketches and script.suffix == ".py":
            self._path = script.with_name(f"{script.stem}_plot.csv")
            self._sketches.append(sketch)
            atexit.register(self.save)
        elif self._sketches:
            self._sketches.append(sketch)

    def save(self) -> None:
        from bugbot.data.cells import protect  # which needs numpy

        sketches, self._sketches = self._sketches, []
        text = io.StringIO()
        for sketch in sketches:
            plots = {protect(name): series for name, series in sketch.plots.copy().items()}
            rows = ((round(at, 3), name, value) for name in plots for at, value in plots[name].points)
            csv.writer(text, lineterminator="\n").writerows(sorted(rows, key=lambda row: row[0]))
        if sketches:
            try:
                path = free_name(self._path, is_taken=_is_someone_elses)
                write_whole(path, as_text(_HEADER + text.getvalue()).encode())
                log.warning("The plotted points are in %s.", path.name)
            except OSError as error:
                log.warning("The plotted points were not saved. %s", explain(error))


def _is_someone_elses(path: Path) -> bool:
    if not path.is_file():
        return path.exists()
    with path.open("rb") as file:
        return file.read(len(_HEADER)) != _HEADER.encode()


plot_file = PlotFile()
