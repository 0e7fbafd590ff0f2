"""The simulator's one error."""


class WorldError(ValueError):
    """A world that cannot be read or built, or a place in it where the robot does not fit."""
