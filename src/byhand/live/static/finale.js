// The picture at the foot of the practice page: grey, until the learner's code colours it.
Live.finale = (ui) => {
  const SECONDS = 60; // plain loops are right too, and slow on hundreds of points
  const [dataset] = Live.data.kmeans.datasets;
  const { points } = dataset;
  const plot = Live.plot(ui.plot);
  const description = `Scatter plot of ${Live.tally(points, dataset)}`;
  plot.lay(dataset);

  function grey(message) {
    for (const cross of plot.stage.querySelectorAll(".centroid")) cross.remove();
    plot.draw({ points, description });
    ui.outcome.textContent = message;
  }

  function blame({ editor, line, message, slow }) {
    if (!line) return message;
    if (!slow) return `Line ${line} of ${editor}: ${message}`;
    return `Your ${editor} is too slow: its loop at line ${line} was still going after ${SECONDS} s. Does it work out the same thing again and again?`;
  }

  async function run(values) {
    const { chapter } = Live.data.practice;
    const data = { chapter, points, k: dataset.start.length };
    const { result, error } = await Live.python.ask(
      "finale",
      { ...values, ...data },
      { seconds: SECONDS },
    );
    if (error) return grey(blame(error));
    const labels = new Map(points.map((point, i) => [point, result.labels[i]]));
    plot.draw({ points, labels, description: `${description}, coloured by your clusters` });
    result.centroids.forEach((spot, j) => {
      const cross = Live.make("span", { className: "handle centroid" });
      plot.stage.append(cross);
      Live.place(plot, cross, spot, Live.colour(j));
    });
    ui.outcome.textContent = result.summary;
  }

  return {
    run,
    begin: (notes) => grey(["All pass. Running your functions…", ...notes].join(" ")),
    wait: (left) =>
      grey(`${Live.tally(points, dataset)}, waiting for ${Live.counted(left, "more function")}.`),
  };
};
