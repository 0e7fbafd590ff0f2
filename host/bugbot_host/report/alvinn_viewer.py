"""A viewer for every image of every set. Python works everything out, and alvinn_viewer.js only draws it."""

import base64
import json
from collections.abc import Mapping

import numpy as np

from bugbot import alvinn
from bugbot.learn.net import Array

from . import page
from .page import Html

_LAYOUT = """<div id="viewer" class="screen">
<p>Look through every image here. Click a small one, or drag the slider and then use the arrow keys.</p>
<noscript><p>This part needs JavaScript, which is switched off.</p></noscript>
<div class="controls">
  <label>Set <select id="set"></select></label>
  <button id="back">Back</button>
  <label>Image <input id="number" type="number" min="0" value="0"></label>
  <button id="next">Next</button>
  <input id="slider" type="range" min="0" value="0" aria-label="Image">
</div>
<div class="row">
  <canvas id="road" width="32" height="30" role="img" aria-label="The road"></canvas>
  <div class="steering">
    <p id="steering" aria-live="polite"><span class="driver"></span> <span class="net"></span></p>
    <svg viewBox="0 0 620 220" role="img" aria-label="The driver's bump and the net's outputs">
      <polyline class="driver" /><line class="driver" y2="198" />
      <polyline class="net" /><line class="net" y2="198" />
      <path d="M20 198H600" stroke="#99a3af" />
      <text x="16" y="216">1: hard left</text><text x="608" y="216" text-anchor="end">30: hard right</text>
    </svg>
  </div>
</div>
<div id="small"></div>
<div class="controls"><button id="earlier">Earlier images</button>
  <button id="later">Later images</button></div>
</div>"""


def viewer(sets: Mapping[str, alvinn.Answers]) -> Html:
    data = {
        name: {
            "pixels": _packed(answers.roads.images),
            "driver": _steering(answers.roads.positions, alvinn.desired_outputs(answers.roads)),
            "net": _steering(answers.directions, answers.outputs),
        }
        for name, answers in sets.items()
    }
    script = f'<script id="sets" type="application/json">{json.dumps(data)}</script>'
    return Html(_LAYOUT + script + page.asset("alvinn_viewer.js"))


def _steering(directions: Array, outputs: Array) -> dict[str, object]:
    return {"directions": [f"{direction:.1f}" for direction in directions], "outputs": _packed(outputs)}


def _packed(values: Array) -> str:
    """Values from -1 to 1, as a byte each."""
    return base64.b64encode(
        np.round((np.clip(values, -1, 1) + 1) * 127.5).astype(np.uint8).tobytes()
    ).decode()
