// Draws points, regions and lines on a square canvas. It knows nothing of the algorithms.
// A "spot" is a place in the data's units. A "share" is the same place as fractions of the plot's
// width, from its left and from its top.
{
  const INK = "#22262b";
  const GREY = "#6b727a";
  const MOST_TICKS = 8;
  // Groups differ in shape as well as colour, as in the chapters. `turn` is in corners.
  const SHAPES = [
    { corners: 24, turn: 0, size: 1 },
    { corners: 3, turn: 0, size: 1.35 },
    { corners: 4, turn: 0.5, size: 1.2 },
    { corners: 4, turn: 0, size: 1.25 },
    { corners: 3, turn: 0.5, size: 1.35 },
    { corners: 5, turn: 0, size: 1.1 },
  ];

  // Returns a group's colour, or grey for no group.
  Live.colour = (group) => Live.data.colours[group % Live.data.colours.length] ?? GREY;

  // Keeps a share within the plot.
  Live.clampShare = (share) => Math.min(Math.max(share, 0), 1);

  // Draws one point at a pixel, in its group's shape and colour.
  function drawMarker(pen, [x, y], group, radius) {
    const { corners, turn, size } = SHAPES[group % SHAPES.length] ?? SHAPES[0];
    pen.beginPath();
    for (let i = 0; i < corners; i++) {
      const angle = (2 * Math.PI * (i + turn)) / corners;
      pen.lineTo(x + radius * size * Math.sin(angle), y - radius * size * Math.cos(angle));
    }
    pen.fillStyle = Live.colour(group);
    pen.fill();
  }

  // Draws a ring round a pixel.
  function drawRing(pen, [x, y], radius) {
    pen.strokeStyle = INK;
    pen.lineWidth = 1;
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.stroke();
  }

  // Draws a line through some pixels, with a dot on each if `dots` is set.
  function drawLine(pen, pixels, { colour = INK, dash = [], dots = false }) {
    pen.strokeStyle = colour;
    pen.fillStyle = colour;
    pen.lineWidth = 1.5;
    pen.lineJoin = "round";
    pen.setLineDash(dash);
    pen.beginPath();
    for (const [x, y] of pixels) pen.lineTo(x, y);
    pen.stroke();
    if (!dots) return;
    for (const [x, y] of pixels) pen.fillRect(x - 2, y - 2, 4, 4);
  }

  // Returns round values along an axis, each with its text and its share of the way along.
  function ticks(low, side) {
    const power = 10 ** Math.floor(Math.log10(side / MOST_TICKS));
    const step = power * [1, 2, 5, 10].find((times) => side / (times * power) <= MOST_TICKS);
    const first = Math.ceil((low + side / 16) / step); // the corner is left free
    const found = [];
    for (let n = first; n * step < low + side * 0.98; n++) {
      const rounded = Number((n * step).toPrecision(6));
      found.push({ text: String(rounded).replace("-", "−"), share: (n * step - low) / side });
    }
    return found;
  }

  // Draws the ticks of both axes, inside the plot.
  function drawTicks(pen, { left, bottom, side }, width) {
    pen.fillStyle = "#565d66";
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "middle";
    pen.textAlign = "center";
    for (const { text, share } of ticks(left, side)) {
      pen.fillRect(share * width, width - 4, 1, 4);
      pen.fillText(text, share * width, width - 12);
    }
    pen.textAlign = "left";
    for (const { text, share } of ticks(bottom, side)) {
      pen.fillRect(0, (1 - share) * width, 4, 1);
      pen.fillText(text, 7, (1 - share) * width);
    }
  }

  // Returns the middle and the length of the range of some numbers, or of -3 to 3 for none.
  function extent(values) {
    const low = values.length > 0 ? Math.min(...values) : -3;
    const high = values.length > 0 ? Math.max(...values) : 3;
    return { middle: (low + high) / 2, length: high - low };
  }

  // Returns a square round the spots, with a margin, so that both axes have one scale.
  function squareRound(spots) {
    const across = extent(spots.map((spot) => spot[0]));
    const up = extent(spots.map((spot) => spot[1]));
    const side = 1.16 * Math.max(across.length, up.length) || 1;
    return { left: across.middle - side / 2, bottom: up.middle - side / 2, side };
  }

  // A plot inside the element `root`. Its `stage` holds the canvas and any handles.
  Live.Plot = class {
    #canvas = Live.make("canvas", { role: "img" });
    #acrossName = Live.make("span", { className: "across" });
    #upName = Live.make("span", { className: "up" });
    #scene = {};
    stage = Live.make("div", { className: "stage" }, this.#canvas);
    view = squareRound([]);

    constructor(root) {
      root.append(this.stage, this.#acrossName, this.#upName);
      new ResizeObserver(() => this.#paint()).observe(this.stage);
    }

    // Turns a spot into shares.
    share([x, y]) {
      const { left, bottom, side } = this.view;
      return [(x - left) / side, 1 - (y - bottom) / side];
    }

    // Turns shares into the nearest spot within the plot.
    spot(shares) {
      const { left, bottom, side } = this.view;
      const [across, down] = shares.map(Live.clampShare);
      return [left + across * side, bottom + (1 - down) * side];
    }

    // Returns the view as Python takes it.
    square() {
      return [this.view.left, this.view.bottom, this.view.side];
    }

    // Fits the view to a data set, and names the axes.
    frame({ points, start = [], axes }) {
      this.view = squareRound(points.length > 0 ? [...points, ...start] : []);
      this.#acrossName.textContent = axes[0];
      this.#upName.textContent = axes[1];
    }

    // Shows a scene: `points` with their `labels`, a `grid` of regions, `lines`, the spots to be
    // `ringed`, and a `description` for those who cannot see it.
    draw(scene) {
      this.#scene = scene;
      this.#canvas.ariaLabel = scene.description;
      this.#paint();
    }

    // Returns the canvas's context, cleared, in the page's pixels whatever the screen's density.
    #freshPen(width) {
      const canvas = this.#canvas;
      const devicePixels = Math.round(width * devicePixelRatio);
      if (canvas.width !== devicePixels || canvas.height !== devicePixels) {
        canvas.width = devicePixels;
        canvas.height = devicePixels;
      }
      const pen = canvas.getContext("2d");
      pen.reset();
      pen.scale(devicePixels / width, devicePixels / width);
      return pen;
    }

    // Paints the last scene at the present size.
    #paint() {
      const width = this.stage.clientWidth;
      if (width === 0) return;
      const { points = [], labels = [], grid, lines = [], ringed = [] } = this.#scene;
      const pen = this.#freshPen(width);
      const pixel = (spot) => this.share(spot).map((share) => share * width);
      const radius = (1.5 + width / 240) * (points.length > 150 ? 1 : 1.25);
      if (grid) Live.drawRegions(pen, grid, width);
      drawTicks(pen, this.view, width);
      for (const [i, point] of points.entries()) drawMarker(pen, pixel(point), labels[i], radius);
      for (const spot of ringed) drawRing(pen, pixel(spot), radius + 3);
      for (const line of lines) drawLine(pen, line.spots.map(pixel), line);
    }
  };
}
