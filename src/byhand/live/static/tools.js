// Turns presses on a plot into edits of its points, by the tool that is chosen.
{
  const REACH = 0.055; // of the spray and the eraser, as a share of the plot's width
  const BRUSHES = ["spray", "erase"];

  // `points()` gives the present ones. `change(points, added)` and `move(spot)` hear of edits.
  Live.tools = (plot, choice, { points, change, move }) => {
    const { stage } = plot;
    const tool = () => choice.querySelector(":checked").value;
    const add = (spots) => {
      const added = spots.slice(0, Math.max(Live.data.mostPoints - points().length, 0));
      change([...points(), ...added], added);
    };

    function near(spot) {
      const [angle, radius] = [2 * Math.PI * Math.random(), REACH * Math.sqrt(Math.random())];
      const [across, down] = plot.share(spot);
      return plot.spot([across + radius * Math.cos(angle), down + radius * Math.sin(angle)]);
    }

    const actions = {
      move,
      add: ([x, y]) => add([[x, y]]), // a new array, since a point is known by its identity
      spray: (spot) => add([near(spot), near(spot), near(spot)]),
      erase([x, y]) {
        const kept = points().filter(([a, b]) => Math.hypot(a - x, b - y) > REACH * plot.view[2]);
        if (kept.length < points().length) change(kept, []);
      },
    };

    // The pen follows the pointer, and stands in for it on a keyboard.
    let spot = null;
    const pen = Live.handle(plot, "pen", "Pen: arrow keys move it, Enter uses the tool", aim);
    pen.button.onclick = () => actions[tool()](spot);
    function aim(next) {
      spot = next;
      pen.place(spot);
    }

    // A finger scrolls the page, unless it holds a brush. So its other tools wait for a tap.
    const canvas = stage.querySelector("canvas");
    let [tapping, spraying] = [false, null];
    canvas.onpointerdown = (event) => {
      aim(Live.pointed(plot, event));
      tapping = event.pointerType !== "mouse" && !BRUSHES.includes(tool());
      if (tapping || event.button) return;
      canvas.setPointerCapture(event.pointerId);
      actions[tool()](spot);
      clearInterval(spraying);
      if (tool() === "spray") spraying = setInterval(() => actions.spray(spot), 70);
    };
    canvas.onpointermove = (event) => {
      aim(Live.pointed(plot, event));
      const held = !tapping && canvas.hasPointerCapture(event.pointerId);
      if (held && ["move", "erase"].includes(tool())) actions[tool()](spot);
    };
    canvas.onclick = () => tapping && actions[tool()](spot);
    for (const end of ["pointerup", "pointercancel", "lostpointercapture"]) {
      canvas.addEventListener(end, () => clearInterval(spraying));
    }

    function reset() {
      stage.dataset.tool = tool();
      aim(plot.spot([0.5, 0.5]));
    }
    choice.onchange = reset;
    stage.style.setProperty("--reach", `${200 * REACH}%`);

    return {
      // With no points there is nothing to do but add.
      lay(laid) {
        choice.querySelector(`[value=${laid.length ? "move" : "spray"}]`).checked = true;
        reset();
      },
    };
  };

  // Fills the menu of datasets, and lays one out. Each keeps the state that `save` is given,
  // which has the fields that `stateOf` takes from a dataset.
  Live.offer = ({ datasets: menu, reset, back }, datasets, stateOf, lay) => {
    const work = Live.work("live");
    const originals = datasets.map((dataset) => JSON.stringify(stateOf(dataset)));
    const drafts = originals.map((original, i) =>
      work.draft(`points ${Live.digest(original)}`, original, () => {
        if (i === menu.selectedIndex) show();
      }),
    );
    const chosen = `choice ${Live.digest(originals[0])}`;
    const draft = () => drafts[menu.selectedIndex];

    function show() {
      back.hidden = !draft().hasEarlier();
      lay(datasets[menu.selectedIndex], JSON.parse(draft().text()));
    }

    menu.append(...datasets.map(({ name }) => new Option(name)));
    menu.selectedIndex = Math.max(
      datasets.findIndex(({ name }) => name === work.get(chosen)),
      0,
    );
    menu.onchange = () => {
      work.set(chosen, menu.value);
      show();
    };
    reset.onclick = () => draft().reset();
    back.onclick = () => draft().bringBack();
    return { show, save: (state) => draft().save(JSON.stringify(stateOf(state))) };
  };

  Live.tally = (points, { noun, total, points: laid }) => {
    const sampled = total > laid.length ? `, sampled from ${total.toLocaleString("en-GB")}` : "";
    const full = points.length >= Live.data.mostPoints ? " (the most that fit)" : "";
    return Live.counted(points.length, ...noun) + full + sampled;
  };
}
