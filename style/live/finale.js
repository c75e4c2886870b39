// The picture at the foot of the practice page: grey, until the learner's code colours it.
Live.finale = (ui) => {
  const SECONDS = 60; // plain loops are right too, and slow on hundreds of points
  const [sheet] = Live.data.kmeans.sheets;
  const { points } = sheet;
  const plot = Live.plot(ui.plot);
  const description = `Scatter plot of ${Live.tally(points, sheet)}`;
  plot.lay(sheet);

  function grey(message) {
    for (const cross of plot.stage.querySelectorAll(".centroid")) cross.remove();
    plot.draw({ points, description });
    ui.outcome.textContent = message;
  }

  async function run(values) {
    const { chapter } = Live.data.practice;
    const data = { chapter, points, k: sheet.start.length };
    const { result, error } = await Live.python.ask(
      "practising:finale",
      { ...values, ...data },
      { seconds: SECONDS },
    );
    if (error)
      return grey(
        error.line ? `Line ${error.line} of ${error.editor}: ${error.message}` : error.message,
      );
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
    begin: () => grey("All pass. Running your functions…"),
    wait: (left) =>
      grey(`${Live.tally(points, sheet)}, waiting for ${Live.counted(left, "more function")}.`),
  };
};
