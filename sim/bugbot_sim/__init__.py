"""The physical world below the firmware: walls, a body that moves, and what its sensors see."""
