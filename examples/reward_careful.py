"""Go far, but stay well away from the walls. It is slower than the default, and safer with rough robots.

bugbot practice steering.json -o careful.json --reward reward_careful.py
"""


def reward(step):
    if step.touching:
        return -30
    if step.room < 5:
        return step.progress - (5 - step.room)
    return step.progress
