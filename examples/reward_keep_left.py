"""Keep 5 cm left of the middle, as on a road.

bugbot practice steering.json -o left.json --reward reward_keep_left.py
"""


def reward(step):
    if step.touching:
        return -30
    return step.progress - 0.3 * abs(step.offset + 5)
