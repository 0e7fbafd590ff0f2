"""Keep 5 cm left of the middle, as on a road."""


def reward(step):
    if step.touching:
        return -30
    return step.progress - 0.3 * abs(step.offset + 5)
