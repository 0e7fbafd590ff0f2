"""Programs for the laptop: the `bugbot` command and its reports."""
