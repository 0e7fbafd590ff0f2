"""What a person sees and presses in a terminal. The library does the work."""
