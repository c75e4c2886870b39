// The KNN picture: the query's voters first, and then the regions, ever sharper.
Live.knn = (root) => {
  const NAMES = ["blue", "orange", "green"];
  const ui = Live.parts(root);
  const plot = Live.plot(ui.plot);
  const panel = Live.codePanel(ui.code, Live.data.knn, {
    label: "The KNN code",
    first: "squared_distances",
    controls: ui.controls,
    onRun() {
      mapped = null;
      sync();
    },
  });
  const handle = Live.handle(plot, "query", "The query: drag it, or use the arrow keys", move);
  const tools = Live.tools(plot, ui.tools, { points: () => points, change, move });
  const labels = new WeakMap();
  let [dataset, points, query] = [null, [], null];
  let [vote, grid] = [null, null];
  let mapped = null; // what the regions on show were made from
  const name = (label) => NAMES[label] ?? `class ${label}`;

  function tell({ voters, votes, winner }, k) {
    const cast = votes.map((n, label) => n && `${n} ${name(label)}`).filter(Boolean);
    const tied = votes.filter((n) => n === Math.max(...votes)).length > 1;
    const who = voters.length > 1 ? `The ${voters.length} nearest vote` : "The nearest votes";
    const why = voters.length > k ? " (some are equally near)" : "";
    return `${who}${why}: ${cast.join(", ")}. ${tied ? "A tie, which goes to" : "The query is"} ${name(winner)}.`;
  }

  async function map(values, superseded) {
    if (!["code", "X", "k"].every((key) => mapped?.[key] === values[key])) {
      grid = await panel.ask("decision_regions", { ...values, view: plot.view });
      draw();
      const percent = await panel.ask("accuracy", values);
      const figure = percent === null ? "needs more points than k" : `${percent.toFixed(1)}%`;
      ui.score.replaceChildren(
        Live.make("strong", {}, `Leave-one-out accuracy: ${figure}.`),
        ` ${Live.tally(values.X, dataset)}, k\u00a0=\u00a0${values.k}.`,
      );
      mapped = values;
    }
    while (!superseded()) {
      const sharper = await panel.ask("sharpen", {});
      if (!sharper) return;
      grid = sharper;
      draw();
    }
  }

  async function compute(superseded) {
    const k = ui.k.valueAsNumber;
    if (points.length < k) return clear(`Add points: k = ${k} needs at least that many.`);
    const values = { code: panel.code(), X: points, y: points.map((p) => labels.get(p)), k };
    const from = query;
    const result = await panel.ask("one_vote", { ...values, query }, true);
    vote = { ...result, from, voters: result.voters.map((i) => values.X[i]) };
    ui.status.textContent = tell(vote, k);
    draw();
    await map(values, superseded);
  }

  function clear(message) {
    [vote, grid, mapped] = [null, null, null];
    ui.status.textContent = message;
    ui.score.textContent = "";
    draw();
  }

  const sync = Live.latest(root, panel.guarded(compute, clear));

  function draw() {
    const voters = vote?.voters ?? [];
    const lines = voters.map((p) => ({
      spots: [vote.from, p],
      colour: Live.colour(labels.get(p)),
    }));
    if (vote) lines.push({ spots: [...vote.outline, vote.outline[0]], dash: [4, 4] });
    const description = `Scatter plot of ${Live.tally(points, dataset)}, shaded by predicted class`;
    plot.draw({ points, labels, grid, lines, ringed: voters, description });
    handle.place(query, Live.colour(vote?.winner));
    ui.kShown.textContent = ui.k.value;
  }

  function redo() {
    draw();
    sync();
  }

  function move(spot) {
    query = spot;
    redo();
  }

  function change(next, added) {
    for (const point of added) labels.set(point, +ui.classes.querySelector(":checked").value);
    points = next;
    menu.save({ points, labels: points.map((p) => labels.get(p)) });
    redo();
  }

  for (const input of ui.classes.querySelectorAll("input")) {
    input.parentElement.style.setProperty("--swatch", Live.colour(+input.value));
    // Whoever picks a class means to add to it.
    input.onclick = () => {
      const adding = ui.tools.querySelector("[value=spray]").checked;
      if (!adding) ui.tools.querySelector("[value=add]").click();
    };
  }
  ui.k.oninput = redo;
  Live.python.onRetry(sync);
  const stateOf = ({ points, labels }) => ({ points, labels });
  const menu = Live.offer(ui, Live.data.knn.datasets, stateOf, lay);
  menu.show();

  function lay(chosen, laid) {
    [dataset, points, vote, grid, mapped] = [chosen, laid.points, null, null, null];
    for (const [i, point] of points.entries()) labels.set(point, laid.labels[i]);
    plot.lay(dataset);
    tools.lay(points);
    move(plot.spot([0.47, 0.48]));
  }
};
