"""bugbot beside its peers, on the same work in the same run. Start it with `python3 scripts/dev.py bench`."""
