// Buttons that lie on a plot, and move by mouse, finger or arrow key.
{
  const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

  // Returns the distance between two spots.
  Live.distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

  // Returns the spot of the plot that is under the pointer.
  Live.pointed = (plot, event) => {
    const { left, top, width } = plot.stage.getBoundingClientRect();
    return plot.spot([(event.clientX - left) / width, (event.clientY - top) / width]);
  };

  // Puts an element on a spot of the plot, or on the edge if the spot lies beyond it.
  Live.place = (plot, element, spot, colour = "") => {
    const [across, down] = plot.share(spot).map(Live.clampShare);
    element.style.left = `${100 * across}%`;
    element.style.top = `${100 * down}%`;
    element.style.color = colour;
  };

  // Adds a handle to the plot. It tells `onMove` where it is wanted, and moves only by `place`.
  Live.handle = (plot, className, label, onMove) => {
    const button = Live.make("button", { className: `handle ${className}`, ariaLabel: label });
    let here = null;
    button.onpointerdown = (event) => button.setPointerCapture(event.pointerId);
    button.onpointermove = (event) => {
      if (button.hasPointerCapture(event.pointerId)) onMove(Live.pointed(plot, event));
    };
    button.onkeydown = (event) => {
      const arrow = ARROWS[event.key];
      if (!arrow || event.altKey || event.metaKey) return;
      event.preventDefault();
      const stride = event.shiftKey ? 0.1 : 0.02;
      const [across, down] = plot.share(here);
      onMove(plot.spot([across + stride * arrow[0], down + stride * arrow[1]]));
    };
    plot.stage.append(button);
    return {
      button,
      place(spot, colour) {
        here = spot;
        Live.place(plot, button, spot, colour);
      },
    };
  };
}
