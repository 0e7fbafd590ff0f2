"""A frame's 64 distances, as the robot sees them."""

import numpy as np

from bugbot_firmware.dimensions import FIRST_READING, GRID_SIDE, NO_RETURN, READINGS
from bugbot_sim.drawing import INK, Canvas, Line

_FAR_TO_NEAR = ("#341a60", "#3b528b", "#21918c", "#5ec962", "#fde725")  # it reads the same without colour
_NEAR, _FAR = 7, 110  # cm


def heat_map(grid: list[int]) -> bytes:
    canvas = Canvas(420, 400)
    box = canvas.box.inset(10, 30, 10, 34)
    cm = np.array(grid, float).clip(1)
    nearness = np.where(cm < NO_RETURN, 1 - 2 * np.log(cm / _NEAR) / np.log(_FAR / _NEAR), np.nan)
    canvas.image(box, nearness.reshape(GRID_SIDE, GRID_SIDE), _FAR_TO_NEAR)
    cells = box.grid(GRID_SIDE, GRID_SIDE)
    for cell, distance, shade in zip(cells, grid, nearness, strict=True):
        canvas.rectangle(cell, outline="white")
        words = str(distance) if distance < NO_RETURN else "-"
        canvas.text(cell.at(0.5, 0.5), words, colour="white" if shade < 0.1 else INK)
    (left, top), (right, bottom) = cells[FIRST_READING].at(0, 0), cells[FIRST_READING + READINGS - 1].at(1, 1)
    ring = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
    canvas.draw(ring, Line("white", width=7))
    canvas.draw(ring, Line(INK, width=3))
    for across, words, anchor in ((0, "left", "lm"), (0.5, "What it sees, in cm", "mm"), (1, "right", "rm")):
        canvas.text((box.at(across, 0)[0], 15), words, anchor)
    canvas.text((box.at(0.5, 0)[0], 384), "The ringed rows are the 16 readings; - is no return.", size=14)
    return canvas.png()
