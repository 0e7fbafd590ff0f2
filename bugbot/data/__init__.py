"""The files that users keep: samples and recordings."""
