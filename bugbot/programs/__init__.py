"""A member's program: saving it as it is edited, and running it with a time limit, a trace and a picture."""
