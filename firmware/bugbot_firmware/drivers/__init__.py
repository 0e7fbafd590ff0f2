"""One driver for each chip. They are handed their bus and the time, so they also run on chip models."""
