"""The figures in docs/methods.md. Run: python benchmarks/alvinn_figures.py [alvinn_data.mat]"""

import statistics
import subprocess
import sys
import tempfile
import time

from bugbot import alvinn

KEYS = ["tss", "cv_tss", "cv_error", "cv_median_error", "two_lane_error", "two_lane_median_error"]
KEYS += ["oare_correlation", "irre_correlation"]


def main(data: list[str]) -> None:
    sets = alvinn.read_sets(data[0]) if data else alvinn.simulated_sets()
    labs = [alvinn.run_lab(sets, seed=seed) for seed in range(5)]
    for name in KEYS:
        values = [lab.figures()[name] for lab in labs]
        print(f"{name}: median {statistics.median(values):.2f}, from {min(values):.2f} to {max(values):.2f}")
    print(f"tss at decay 0.05: median {statistics.median(lab.by_decay[0.05].tss[-1] for lab in labs):.2f}")
    for options in ("--hidden 4", "--hidden 32", "--worksheet"):
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            command = [sys.executable, "-m", "bugbot_host", "alvinn", *data, *options.split()]
            subprocess.run([*command, "--out", folder], check=True, capture_output=True)
            print(f"the whole command, with {options}: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main(sys.argv[1:])
