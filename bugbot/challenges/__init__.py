"""Worlds with a goal: judging one run, marking a club's programs, and the challenges that ship."""
