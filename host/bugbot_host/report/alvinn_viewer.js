// Shows one image large, with its steering, above a page of its neighbours.
{
  const [COLUMNS, ROWS, OUTPUTS, ON_A_PAGE] = [32, 30, 30, 24];
  const find = (selector) => document.querySelector(`#viewer ${selector}`);
  const sets = JSON.parse(document.getElementById("sets").textContent);
  const across = (direction) => 20 * direction; // in the chart
  let shown = 0;

  // Base64 has four letters for three bytes, so one row can be read without the rest.
  const row = (packed, number, length) => {
    const letters = (length / 3) * 4;
    const bytes = atob(packed.slice(number * letters, (number + 1) * letters));
    return Array.from(bytes, (byte) => byte.charCodeAt(0));
  };

  const drawRoad = (canvas, set, number) => {
    const colours = row(set.pixels, number, COLUMNS * ROWS).flatMap((grey) => [grey, grey, grey, 255]);
    canvas.getContext("2d").putImageData(new ImageData(Uint8ClampedArray.from(colours), COLUMNS), 0, 0);
  };

  const drawSteering = (who, { directions, outputs }) => {
    const points = row(outputs, shown, OUTPUTS).map((value, place) => [across(place + 1), 192 - value * 0.72]);
    find(`polyline.${who}`).setAttribute("points", points.join(" "));
    for (const end of ["x1", "x2"]) find(`line.${who}`).setAttribute(end, across(directions[shown]));
    find(`span.${who}`).textContent = `The ${who} steers ${directions[shown]}.`;
  };

  const buttons = Array.from({ length: ON_A_PAGE }, () => {
    const button = find("#small").appendChild(document.createElement("button"));
    button.innerHTML = `<canvas width="${COLUMNS}" height="${ROWS}"></canvas><span></span>`;
    button.onclick = () => show(Number(button.value));
    return button;
  });

  const show = (wanted) => {
    const set = sets[find("#set").value];
    const last = set.net.directions.length - 1;
    shown = Math.max(0, Math.min(last, Math.round(wanted)));
    for (const input of [find("#number"), find("#slider")]) Object.assign(input, { max: last, value: shown });
    drawRoad(find("#road"), set, shown);
    for (const who of ["driver", "net"]) drawSteering(who, set[who]);
    buttons.forEach((button, place) => {
      const number = shown - (shown % ON_A_PAGE) + place;
      Object.assign(button, { value: number, hidden: number > last, ariaPressed: number === shown });
      button.lastChild.textContent = number;
      if (number <= last) drawRoad(button.firstChild, set, number);
    });
  };

  for (const [name, set] of Object.entries(sets)) {
    find("#set").add(new Option(`${name} (${set.net.directions.length})`, name));
  }
  find("#set").onchange = () => show(0);
  for (const input of [find("#number"), find("#slider")]) {
    input.oninput = () => input.value && show(Number(input.value));
  }
  for (const [id, step] of Object.entries({ back: -1, next: 1, earlier: -ON_A_PAGE, later: ON_A_PAGE })) {
    find(`#${id}`).onclick = () => show(shown + step);
  }
  show(0);
}
