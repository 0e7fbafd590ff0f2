"""Running a member's own Python file. Nothing here imports numpy, so a process for one starts quickly."""
