// Buttons that lie on a plot, and move by mouse, finger or arrow key.
{
  const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

  Live.pointed = (plot, event) => {
    const { left, top, width } = plot.stage.getBoundingClientRect();
    return plot.spot([(event.clientX - left) / width, (event.clientY - top) / width]);
  };

  // A spot beyond the plot is shown on its edge.
  Live.place = (plot, element, spot, color = "") => {
    const [left, top] = plot.share(plot.spot(plot.share(spot))).map((share) => `${100 * share}%`);
    Object.assign(element.style, { left, top, color });
  };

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
      onMove(plot.spot(plot.share(here).map((share, axis) => share + stride * arrow[axis])));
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
