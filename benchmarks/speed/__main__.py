"""Prints the first table in docs/benchmarks.md. Name some parts to run only those."""

import importlib
import os
import sys

PARTS = ("simulator", "race", "training", "prediction", "links", "startup", "studio")


def main(parts: list[str]) -> None:
    if not set(parts) <= set(PARTS):
        sys.exit(f"The parts are: {', '.join(PARTS)}.")
    # Before numpy loads: one thread, the processor's own kernels, and modules compiled only once.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE"):
        os.environ.pop(name, None)
    sys.dont_write_bytecode = False

    print("| Work | bugbot | Peer | Ratio | Goal | Met |\n|---|--:|---|--:|--:|---|")
    for part in parts:
        for row in importlib.import_module(f"{__package__}.{part}").measure():
            print(row, flush=True)


main(sys.argv[1:] or list(PARTS))
