"""What the laptop and the robot say to each other. docs/protocol.md tells it in words.

Every message is a header and then a payload. The header holds:

- the kind of message;
- the session, a random number that the laptop chose for this connection;
- a number, which must grow with each message from the laptop, and which an answer repeats;
- the time on the *receiver's* clock, as far as the sender knows it. From this the robot can tell that
  a command is late, and the laptop that a report is old, without their clocks ever being set.
"""

import struct

from .framing import encode

VERSION = 1
PORT = 5570  # where a bridge or a robot on Wi-Fi listens, unless told otherwise
HEADER = "<BIII"
HEADER_SIZE = 13
LONGEST_NAME = 40  # bytes

# From the laptop, about the connection.
HELLO = 0x01
CREDIT = 0x02  # also the keep-alive, which keeps the lease but never the motors
BYE = 0x04
# Commands that anyone may give.
PING = 0x10
EMERGENCY_STOP = 0x11
FETCH = 0x12
TRUTH = 0x13  # a simulated robot's world and true pose, as bugbot_sim/truth.py lays them out
# Commands that are refused while someone else drives.
FIRST_FOR_DRIVER = 0x20
STOP = 0x20
ARM = 0x21
LED = 0x22
UPLOAD = 0x23
# Commands that move something. They also take the lease, and they expire.
FIRST_MOTION = 0x30
DRIVE = 0x30
SERVO = 0x31
TEST_MOTORS = 0x32  # past the mixer and the calibration, to find out which motor is which
FEED = 0x33  # sensor values from the laptop's simulator, to use in place of the real ones
PILOT = 0x34  # let the uploaded net drive; repeat it as you would DRIVE
UNTETHER = 0x35  # let it drive with no laptop, whenever a hand starts it
TONE = 0x36  # it moves nothing, but must end with the lease
PLEASE_ANSWER = 0x80  # added to a command's kind
STOPS = (STOP, EMERGENCY_STOP)

# From the robot.
GREETING = 0x41
REPORT = 0x42
ANSWER = 0x43
STRANGER = 0x44  # "I do not know that session": say hello again

# How each payload starts, for `struct`. Some go on with text or data.
PAYLOADS = {
    HELLO: "<B",  # version; then the caller's name
    CREDIT: "<BI",  # how many more reports may be sent; the time on the laptop's clock
    BYE: "",
    PING: "",
    EMERGENCY_STOP: "",
    STOP: "",
    ARM: "<B",  # the count of emergency stops that the caller has seen
    LED: "<BBB",  # red, green, blue
    FETCH: "<BIH",  # item, offset, most bytes wanted
    TRUTH: "<IH",  # offset, most bytes wanted
    UPLOAD: "<BIII",  # item, offset, size, CRC-32 of the whole; then a piece
    DRIVE: "<hhhB",  # forward, right, clockwise in hundredths of a percent; GUARDED, ON_BENCH
    SERVO: "<BB",  # index, degrees
    TONE: "<H",  # hertz, or 0 for silence
    PILOT: "<IHB",  # the net's CRC-32; speed in hundredths of a percent; ON_BENCH
    UNTETHER: "<IHH",  # the net's CRC-32; speed in hundredths of a percent; tenths of a second
    TEST_MOTORS: "<4b",  # percent for each of the board's outputs
    FEED: "<HB",  # heading in hundredths of a degree, knocked; then RANGES
}

PAYLOAD_SIZES = {kind: struct.calcsize(layout) for kind, layout in PAYLOADS.items()}

LONGEST_UNTETHERED = 300  # seconds
LOWEST_TONE, HIGHEST_TONE = 100, 10_000  # hertz

GUARDED = 1  # a net is driving
ON_BENCH = 2  # work out the motor outputs and report them, but leave the real motors off

# What can be fetched or uploaded.
SETTINGS = 1
HEALTH = 2
NET = 3
CAMERA = 4  # red, green and blue bytes, row by row from the top
LARGEST_PIECE, USB_PIECE = 512, 40  # bytes that one FETCH may ask for; USB cannot take much at once
FETCHED = "<II"  # an answer to FETCH: the size and CRC-32 of the whole; then a piece

# The first byte of an answer.
DONE = 0
BUSY = 1  # then the driver's name
LATE = 2
REFUSED = 3  # then the reason
UNKNOWN = 4

# The first byte of a report. After the state and the ranges comes the driver's name, if it is another.
NOBODY_DRIVES = 0
YOU_DRIVE = 1
ANOTHER_DRIVES = 2

STATE = "<IIH7f3h4b5B"  # state.py names the fields
STATE_SIZE = struct.calcsize(STATE)
RANGES = "<64H"
RANGES_SIZE = struct.calcsize(RANGES)

BUMPED = 1
LATCHED = 2
BATTERY_LOW = 4
BATTERY_FLAT = 8
STOPS_AT_EDGES = 16
DARK_FLOOR = 32  # so it does not. Firmware that sets neither is older than that rule
UNCALIBRATED = 64
UNTETHERED = 128  # it holds a net that a hand can start

# A stop reason is sent as its place in this list, and a fault as that bit.
STOP_REASONS = (
    None,
    "deadman",
    "emergency stop",
    "low battery",
    "wall",
    "sensor stalled",
    "no mat",
    "driver left",
    "motor fault",
    "dead end",
    "blocked",
)
FAULTS = ("range sensor", "gyro", "motors")


def pack(kind: int, session: int, number: int, time: int, payload: bytes = b"") -> bytes:
    """A whole message, framed and ready to send."""
    return encode(struct.pack(HEADER, kind, session, number, time) + payload)
