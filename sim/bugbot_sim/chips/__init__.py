"""Models of the robot's chips that answer register by register, so real drivers can run on them.

They were written from the makers' documents and never from our drivers, whose mistakes they would
otherwise share. None has been compared with a physical chip. Start at `board.VirtualBoard`.
"""
