"""Do not crash, and do not swerve. That sounds like good driving.

What will the net do? Guess, and then look at the distances.
It learns what you reward, not what you meant.
"""


def reward(step):
    if step.touching:
        return -100
    turning = abs(step.steering) * step.speed  # how fast it is turning
    return -turning
