// Draws points, regions and lines on a square canvas. It knows nothing of the algorithms.
{
  const [INK, GREY] = ["#22262b", "#6b727a"];
  // Groups differ in shape too, as in the chapters: [corners, turn, size].
  const SHAPES = [
    [24, 0, 1],
    [3, 0, 1.35],
    [4, 0.5, 1.2],
    [4, 0, 1.25],
    [3, 0.5, 1.35],
    [5, 0, 1.1],
  ];
  const layers = new WeakMap();

  Live.colour = (group) => Live.data.colours[group % Live.data.colours.length] ?? GREY;

  function marker(pen, [x, y], group, radius) {
    const [corners, turn, size] = SHAPES[group % SHAPES.length] ?? SHAPES[0];
    pen.beginPath();
    for (let i = 0; i < corners; i++) {
      const angle = (2 * Math.PI * (i + turn)) / corners;
      pen.lineTo(x + radius * size * Math.sin(angle), y - radius * size * Math.cos(angle));
    }
    pen.fillStyle = Live.colour(group);
    pen.fill();
  }

  // Marching squares: in each block of four cells, join the edges where labels differ.
  function borders(cells, size) {
    const path = new Path2D();
    for (let y = 1; y < size; y++) {
      for (let x = 1; x < size; x++) {
        const i = y * size + x;
        const a = cells[i - size - 1];
        const b = cells[i - size];
        const c = cells[i - 1];
        const d = cells[i];
        if (a === b && b === c && c === d) continue;
        const edges = [
          a !== b && [0, -0.5],
          c !== d && [0, 0.5],
          a !== c && [-0.5, 0],
          b !== d && [0.5, 0],
        ];
        const [first, ...others] = edges.filter(Boolean);
        for (const other of others) {
          path.moveTo(x + first[0], y + first[1]);
          path.lineTo(x + other[0], y + other[1]);
        }
      }
    }
    return path;
  }

  function layer(grid) {
    const { size } = grid;
    const [text, cells] = [atob(grid.labels), new Uint8Array(size * size)];
    const image = new ImageData(size, size);
    const pixels = new Uint32Array(image.data.buffer);
    const tints = Live.data.colours.map((hex) => {
      const rgb = hex.match(/\w\w/g).map((pair) => Number.parseInt(pair, 16));
      return new Uint32Array(Uint8Array.of(...rgb, 36).buffer)[0];
    });
    for (let i = 0; i < cells.length; i++) {
      cells[i] = text.charCodeAt(i);
      pixels[i] = tints[cells[i] % tints.length];
    }
    const fill = Live.make("canvas", { width: size, height: size });
    fill.getContext("2d").putImageData(image, 0, 0);
    return { fill, edges: size > 100 ? borders(cells, size) : new Path2D() };
  }

  function drawRegions(pen, grid, width) {
    if (!layers.has(grid)) layers.set(grid, layer(grid));
    const scale = width / grid.size;
    pen.save();
    pen.transform(scale, 0, 0, -scale, 0, width);
    pen.drawImage(layers.get(grid).fill, 0, 0);
    Object.assign(pen, { strokeStyle: "#8b929a", lineWidth: 1.3 / scale, lineCap: "round" });
    pen.stroke(layers.get(grid).edges);
    pen.restore();
  }

  function drawTicks(pen, [left, bottom, side], width) {
    const step = [1, 2, 5, 10]
      .map((m) => m * 10 ** Math.floor(Math.log10(side / 8)))
      .find((s) => side / s <= 8);
    Object.assign(pen, {
      fillStyle: "#565d66",
      font: "11px system-ui, sans-serif",
      textBaseline: "middle",
    });
    for (const [axis, low] of [left, bottom].entries()) {
      for (let n = Math.ceil((low + side / 16) / step); n * step < low + side * 0.98; n++) {
        const at = ((n * step - low) / side) * width;
        const text = String(+(n * step).toPrecision(6)).replace("-", "−");
        pen.textAlign = axis ? "left" : "center";
        pen.fillRect(...(axis ? [0, width - at, 4, 1] : [at, width - 4, 1, 4]));
        pen.fillText(text, ...(axis ? [7, width - at] : [at, width - 12]));
      }
    }
  }

  // The left, bottom and side of a square round the spots, with one scale for both axes.
  function frame(spots) {
    const ranges = [0, 1].map((axis) => {
      const values = spots.map((spot) => spot[axis]);
      return values.length ? [Math.min(...values), Math.max(...values)] : [-3, 3];
    });
    const side = 1.16 * Math.max(...ranges.map(([low, high]) => high - low)) || 1;
    return [...ranges.map(([low, high]) => (low + high - side) / 2), side];
  }

  Live.plot = (root) => {
    const canvas = Live.make("canvas", { role: "img" });
    const stage = Live.make("div", { className: "stage" }, canvas);
    const names = ["across", "up"].map((className) => Live.make("span", { className }));
    root.append(stage, ...names);
    let scene = {};

    function paint() {
      const { points = [], labels, grid, lines = [], ringed = [] } = scene;
      const width = stage.clientWidth;
      const pixel = (spot) => plot.share(spot).map((share) => share * width);
      const pixels = Math.round(width * devicePixelRatio);
      if (canvas.width !== pixels || canvas.height !== pixels)
        canvas.width = canvas.height = pixels;
      const pen = canvas.getContext("2d");
      const radius = (1.5 + width / 240) * (points.length > 150 ? 1 : 1.25);
      pen.reset();
      pen.scale(canvas.width / width, canvas.width / width);
      if (grid) drawRegions(pen, grid, width);
      drawTicks(pen, plot.view, width);
      for (const point of points) marker(pen, pixel(point), labels?.get(point), radius);
      Object.assign(pen, { strokeStyle: INK, lineWidth: 1, lineJoin: "round" });
      for (const point of ringed) {
        pen.beginPath();
        pen.arc(...pixel(point), radius + 3, 0, 2 * Math.PI);
        pen.stroke();
      }
      for (const { spots, colour = INK, dash = [], dots } of lines) {
        Object.assign(pen, { strokeStyle: colour, fillStyle: colour, lineWidth: 1.5 });
        pen.setLineDash(dash);
        pen.beginPath();
        for (const spot of spots) pen.lineTo(...pixel(spot));
        pen.stroke();
        for (const [x, y] of dots ? spots.map(pixel) : []) pen.fillRect(x - 2, y - 2, 4, 4);
      }
    }

    const plot = {
      stage,
      view: frame([]),
      // A spot as shares of the width from the left and from the top, and back again.
      share: ([x, y]) => [(x - plot.view[0]) / plot.view[2], 1 - (y - plot.view[1]) / plot.view[2]],
      spot(shares) {
        const [across, down] = shares.map((share) => Math.min(Math.max(share, 0), 1));
        return [plot.view[0] + across * plot.view[2], plot.view[1] + (1 - down) * plot.view[2]];
      },
      lay({ points, start = [], axes }) {
        plot.view = frame(points.length ? [...points, ...start] : []);
        for (const [axis, name] of names.entries()) name.textContent = axes[axis];
      },
      draw(next) {
        scene = next;
        canvas.ariaLabel = scene.description;
        if (stage.clientWidth) paint();
      },
    };
    new ResizeObserver(() => plot.draw(scene)).observe(stage);
    return plot;
  };
}
