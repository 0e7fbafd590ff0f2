"""What MicroPython loads to pass for a board. It must stay within what MicroPython can run."""
