"""What runs on the robot. Every file here is MicroPython, and also runs inside the simulator."""
