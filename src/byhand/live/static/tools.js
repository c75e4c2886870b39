// Turns presses on a plot into edits of its points, by the tool that is chosen.
{
  const REACH = 0.055; // of the spray and the eraser, as a share of the plot's width
  const SPRAY_MILLISECONDS = 70;
  const BRUSHES = ["spray", "erase"];

  // Returns a random spot within the spray's reach of another.
  function scatter(plot, spot) {
    const angle = 2 * Math.PI * Math.random();
    const radius = REACH * Math.sqrt(Math.random()); // the root fills the disc evenly
    const [across, down] = plot.share(spot);
    return plot.spot([across + radius * Math.cos(angle), down + radius * Math.sin(angle)]);
  }

  // `radios` holds a radio button for each tool. `points()` gives the present points, and
  // `onMove(spot)`, `onAdd(spots)` and `onErase(isKept)` are told of the reader's edits.
  Live.tools = (plot, radios, { points, onMove, onAdd, onErase }) => {
    const canvas = plot.stage.querySelector("canvas");
    // The pen follows the pointer, and stands in for it on a keyboard.
    const pen = Live.handle(plot, "pen", "Pen: arrow keys move it, Enter uses the tool", aim);
    let tool = "move";
    let spot = null; // where the pen is
    let awaitsTap = false;
    let sprayTimer = null;

    // Moves the pen.
    function aim(next) {
      spot = next;
      pen.place(spot);
    }

    // Picks a tool, and puts the pen in the middle.
    function choose(name) {
      tool = name;
      radios.querySelector(`[value=${tool}]`).checked = true;
      plot.stage.dataset.tool = tool;
      aim(plot.spot([0.5, 0.5]));
    }

    // Adds as many of the spots as there is room for.
    function add(spots) {
      const room = Live.data.mostPoints - points().length;
      if (room > 0) onAdd(spots.slice(0, room));
    }

    // Removes the points within reach of the pen.
    function erase() {
      const reach = REACH * plot.view.side;
      const isKept = points().map((point) => Live.distance(point, spot) > reach);
      if (isKept.includes(false)) onErase(isKept);
    }

    // Uses the chosen tool once, where the pen is.
    function use() {
      if (tool === "move") onMove(spot);
      if (tool === "add") add([spot]);
      if (tool === "spray") add(Array.from({ length: 3 }, () => scatter(plot, spot)));
      if (tool === "erase") erase();
    }

    canvas.onpointerdown = (event) => {
      aim(Live.pointed(plot, event));
      // A finger scrolls the page unless it holds a brush, so its other tools wait for a tap.
      awaitsTap = event.pointerType !== "mouse" && !BRUSHES.includes(tool);
      if (awaitsTap || event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      use();
      clearInterval(sprayTimer);
      if (tool === "spray") sprayTimer = setInterval(use, SPRAY_MILLISECONDS);
    };
    canvas.onpointermove = (event) => {
      aim(Live.pointed(plot, event));
      const isHeld = !awaitsTap && canvas.hasPointerCapture(event.pointerId);
      if (isHeld && (tool === "move" || tool === "erase")) use();
    };
    canvas.onclick = () => {
      if (awaitsTap) use();
    };
    for (const end of ["pointerup", "pointercancel", "lostpointercapture"]) {
      canvas.addEventListener(end, () => clearInterval(sprayTimer));
    }
    pen.button.onclick = use;
    radios.onchange = (event) => choose(event.target.value);
    plot.stage.style.setProperty("--reach", `${200 * REACH}%`);

    return {
      chosen: () => tool,
      choose,
      // Picks the tool to begin with. Without points there is nothing to do but add some.
      reset: () => choose(points().length > 0 ? "move" : "spray"),
    };
  };
}
