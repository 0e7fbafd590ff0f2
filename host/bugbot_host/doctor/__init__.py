"""Finding out what is wrong with a robot (`checkup`), and mending what settings can mend (`calibration`)."""
