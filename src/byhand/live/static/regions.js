// Shades a plot by a grid of labels from Python, and draws the borders between them.
{
  const OPACITY = 36; // of 255
  const LEAST_SIZE_FOR_BORDERS = 100; // the borders of a coarser grid would look jagged
  const layers = new WeakMap(); // what has been made of each grid

  // Returns the borders as a path, by marching squares: in each block of four cells, it joins the
  // midpoints of the edges across which the label changes.
  function borders(cells, size) {
    const path = new Path2D();
    for (let y = 1; y < size; y++) {
      for (let x = 1; x < size; x++) {
        const lowerLeft = cells[(y - 1) * size + x - 1];
        const lowerRight = cells[(y - 1) * size + x];
        const upperLeft = cells[y * size + x - 1];
        const upperRight = cells[y * size + x];
        const midpoints = [];
        if (lowerLeft !== lowerRight) midpoints.push([x, y - 0.5]);
        if (upperLeft !== upperRight) midpoints.push([x, y + 0.5]);
        if (lowerLeft !== upperLeft) midpoints.push([x - 0.5, y]);
        if (lowerRight !== upperRight) midpoints.push([x + 0.5, y]);
        for (let i = 1; i < midpoints.length; i++) {
          path.moveTo(...midpoints[0]);
          path.lineTo(...midpoints[i]);
        }
      }
    }
    return path;
  }

  // Returns a faint colour as one number, in the form that an image stores a pixel in.
  function tint(hex) {
    const [red, green, blue] = hex.match(/\w\w/g).map((pair) => Number.parseInt(pair, 16));
    return new Uint32Array(Uint8Array.of(red, green, blue, OPACITY).buffer)[0];
  }

  // Returns a grid's shading, with one pixel for each cell, and its borders.
  function makeLayer({ size, labels }) {
    const bytes = atob(labels);
    const cells = new Uint8Array(size * size);
    const image = new ImageData(size, size);
    const pixels = new Uint32Array(image.data.buffer);
    const tints = Live.data.colours.map(tint);
    for (let i = 0; i < cells.length; i++) {
      cells[i] = bytes.charCodeAt(i);
      pixels[i] = tints[cells[i] % tints.length];
    }
    const shading = Live.make("canvas", { width: size, height: size });
    shading.getContext("2d").putImageData(image, 0, 0);
    const edges = size > LEAST_SIZE_FOR_BORDERS ? borders(cells, size) : new Path2D();
    return { shading, edges };
  }

  // Draws a grid over a square canvas of that width.
  Live.drawRegions = (pen, grid, width) => {
    if (!layers.has(grid)) layers.set(grid, makeLayer(grid));
    const { shading, edges } = layers.get(grid);
    const scale = width / grid.size;
    pen.save();
    pen.transform(scale, 0, 0, -scale, 0, width); // the grid's first row is the lowest
    pen.drawImage(shading, 0, 0);
    pen.strokeStyle = "#8b929a";
    pen.lineWidth = 1.3 / scale;
    pen.lineCap = "round";
    pen.stroke(edges);
    pen.restore();
  };
}
