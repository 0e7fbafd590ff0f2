"""The speed of a race in docs/race.md, in CPU time, with setting up and scoring included.

python benchmarks/race_speed.py M.json [--tracks 1024] [--seconds 60]
"""

import argparse
import time

from bugbot.league import choose_worlds, load_racers, run_league
from bugbot.race import count_frames


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--tracks", type=int, default=1024)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    models = load_racers([options.model])
    began = time.process_time()
    worlds = choose_worlds(options.tracks)
    made = time.process_time()
    run_league(models, worlds, options.seconds)
    raced = time.process_time() - made
    steps = options.tracks * count_frames(options.seconds)
    print(f"Making the tracks: {made - began:.1f} s. Racing: {raced:.1f} s, {steps / raced:,.0f} steps/s.")


if __name__ == "__main__":
    main()
