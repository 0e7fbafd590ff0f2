"""Teach a net two words, then ask it what it sees."""

import bugbot

with bugbot.connect("sim:lesson", seed=1) as robot:
    samples, labels = [], []
    for label in ("far", "near"):
        for frame in robot.frames(seconds=2):
            samples.append(frame.readings)
            labels.append(label)
        robot.forward(50, distance=20)
    model = bugbot.Classifier().fit(samples, labels)
    robot.backward(50, distance=20)
    print("it looks", model.predict(robot.readings()))
