"""Can a person lap with the keys, and what does a minute of their driving do to a net?

    python benchmarks/keyboard_figures.py NET.json

The person is simulated: they hold one arrow at a time and react 250 ms late, and the terminal repeats a
held key as terminals do, after half a second.
"""

import copy
import sys
from collections import deque

import numpy as np

import bugbot
from bugbot.connection.frame import Frame
from bugbot.hand_driving import SharedDrive
from bugbot.learn.online import OnlineLearner
from bugbot.learn.steering import Steering
from bugbot.pilot.teachers import Teacher
from bugbot.race import race
from bugbot_sim.cardboard import cardboard_track
from bugbot_sim.tracks import generate_track


def minute_at_the_keys(model: Steering, seed: int) -> tuple[Steering, str]:
    learner = OnlineLearner(model, seed)
    with bugbot.connect("sim:track", seed) as robot:
        simulator = robot.simulator
        assert simulator and simulator.world.track
        eyes, drive = Teacher(80), SharedDrive(robot, model, 80, learner=learner)
        eyes.start(robot)
        reacting, path, touches = deque(["forward"] * 4), [], []
        held, since = "", 0.0

        def on_frame(frame: Frame) -> None:
            nonlocal held, since
            wanted = eyes.decide(frame).steering
            reacting.append("right" if wanted > 0.3 else "left" if wanted < -0.3 else "forward")
            key = reacting.popleft()
            if key != held:
                held, since = key, frame.time
            if frame.time == since or frame.time - since > 0.5:
                drive.press(key)
            path.append(simulator.pose[:2])
            touches.append(simulator.touching)

        drive.run(60, on_frame)
        distance = simulator.world.track.progress(*np.transpose(path))
    return learner.model, f"person: {distance:.0f} cm, {sum(touches)} frames touching"


def score(model: Steering) -> str:
    parts = []
    for name, make in (("ordinary", generate_track), ("cardboard", cardboard_track)):
        runs = race(model, [make(5000 + number) for number in range(40)])
        clean, offset = np.mean([(run.clean, run.offset) for run in runs], axis=0)
        parts.append(f"{name} {clean:.0%} clean, {offset:.2f} cm off centre")
    return "; ".join(parts)


def main() -> None:
    good = bugbot.load(sys.argv[1])
    assert isinstance(good, Steering)
    pulling = copy.deepcopy(good)
    for weights in (pulling.net.w2.T, pulling.net.b2):
        weights[:30] = np.roll(weights[:30], 4, axis=0)
    for name, model in (("As trained", good), ("Made to pull right", pulling)):
        print(f"{name}: {score(model)}")
        for seed in range(3):
            learnt, lap = minute_at_the_keys(model, seed)
            print(f"  {lap}; then {score(learnt)}", flush=True)


if __name__ == "__main__":
    main()
