"""The simulator's errors. They need no numpy, so the command line can import them at no cost."""


class WorldError(ValueError):
    """A world that cannot be read or built, or a place in it where the robot does not fit."""
