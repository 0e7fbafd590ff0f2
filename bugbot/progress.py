"""How every long job says how far it has got."""

from collections.abc import Callable


class Progress(float):
    """The share of the job that is done, from 0 to 1. Training also tells its two errors."""

    doing: str
    loss: float | None
    held_out: float | None  # the error on rows that the net is not learning from

    def __new__(
        cls, doing: str, done: float, total: float, loss: float | None = None, held_out: float | None = None
    ) -> "Progress":
        progress = super().__new__(cls, min(done / total, 1) if total else 1)
        progress.doing, progress.loss, progress.held_out = doing, loss, held_out
        return progress


OnProgress = Callable[[Progress], object]  # it may raise, to cancel the job


def unwatched(progress: Progress) -> None:
    """The OnProgress for a job that nobody is watching."""
