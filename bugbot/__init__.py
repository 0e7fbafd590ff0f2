"""Drive a BugBot, real or simulated, and teach it."""
