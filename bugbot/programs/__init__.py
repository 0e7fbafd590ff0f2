"""What `bugbot run` does round a member's program: the time limit, trace, picture and last line."""
