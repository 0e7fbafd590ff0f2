"""Names for the fields of `messages.STATE`. The robot does without them, to save time and memory."""

from collections import namedtuple

State = namedtuple(
    "State",
    "stamp sequence ranges_age "  # ms on the robot's clock; the range frame's number; its age in ms
    "heading pitch roll x y speed_right speed_ahead "
    "forward right clockwise "  # the applied motion, in hundredths of a percent
    "front_left front_right back_left back_right "  # the motors, in percent
    "battery flags faults stop_reason emergency_stops",
)
