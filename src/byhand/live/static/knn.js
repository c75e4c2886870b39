// The KNN lab. It shows the query's voters first, and then the regions, ever sharper.
// Actions change the state, and `render` alone writes to the picture and its controls.
Live.knn = (root) => {
  const CLASS_NAMES = ["blue", "orange", "green"];
  const ui = Live.parts(root);
  const waitingWords = ui.status.textContent;

  // The state. What the browser keeps is in `work`, and the rest belongs to this tab.
  const work = Live.labWork("knn");
  const chosenK = work.store.choice("k", ui.k.defaultValue);
  let query = null;
  let vote = null; // Python's last vote on a query
  let grid = null; // Python's last grid of regions
  let score = null; // the last accuracy, and the problem that it and the grid are for
  let failure = null; // why there is no vote, in words

  const plot = new Live.Plot(ui.plot);
  const handle = Live.handle(plot, "query", "The query: drag it, or use the arrow keys", moveQuery);
  const drawing = Live.drawing(ui, work, { onOpen: openDrawing, onChange: refresh });
  const tools = Live.tools(plot, ui.tools, {
    points: () => drawing.value().points,
    onMove: moveQuery,
    onAdd: addPoints,
    onErase: keepPoints,
  });
  const panel = Live.codePanel(ui.code, work, {
    label: "The KNN code",
    controls: ui.controls,
    onRun: rerun,
  });
  const update = Live.latest(root, panel.guarded(compute, fail));

  // Asking Python

  // Gets the vote on the query, and shows it.
  async function computeVote(problem) {
    const { X, y, k } = problem;
    const from = query;
    const result = await panel.ask("one_vote", { ...problem, query: from }, { showPrinted: true });
    const voters = result.voters.map((i) => ({ point: X[i], label: y[i] }));
    vote = { ...result, from, voters, k };
    failure = null;
    render();
  }

  // Gets the coarsest regions and the accuracy, and shows them, unless they are on show already.
  async function computeRegions(problem) {
    const key = JSON.stringify([problem, plot.square()]);
    if (score?.key === key) return;
    const tally = Live.tally(problem.X, drawing.dataset());
    grid = await panel.ask("decision_regions", { ...problem, view: plot.square() });
    render();
    const percent = await panel.ask("accuracy", problem);
    score = { key, percent, tally, k: problem.k };
    render();
  }

  // Brings the vote and the regions up to date, and sharpens those until there is other work.
  async function compute(isSuperseded) {
    const { points, labels } = drawing.value();
    const k = Number(chosenK.get());
    if (points.length < k) {
      fail(`Add points: k = ${k} needs at least that many.`);
      return;
    }
    const problem = { code: panel.code(), X: points, y: labels, k };
    await computeVote(problem);
    await computeRegions(problem);
    while (!isSuperseded()) {
      const sharper = await panel.ask("sharpen", {});
      if (!sharper) return;
      grid = sharper;
      render();
    }
  }

  // Drops all that Python has answered.
  function forgetResults() {
    vote = null;
    grid = null;
    score = null;
  }

  // Shows why there is no vote.
  function fail(message) {
    forgetResults();
    failure = message;
    render();
  }

  // Drawing the state

  // Returns the name of a class.
  function className(label) {
    return CLASS_NAMES[label] ?? `class ${label}`;
  }

  // Says who voted, how, and who won.
  function describeVote({ voters, votes, winner, k }) {
    const who = voters.length > 1 ? `The ${voters.length} nearest vote` : "The nearest votes";
    const whySoMany = voters.length > k ? " (some are equally near)" : "";
    const cast = [];
    for (const [label, count] of votes.entries()) {
      if (count > 0) cast.push(`${count} ${className(label)}`);
    }
    const leaders = votes.filter((count) => count === Math.max(...votes));
    const outcome = leaders.length > 1 ? "A tie, which goes to" : "The query is";
    return `${who}${whySoMany}: ${cast.join(", ")}. ${outcome} ${className(winner)}.`;
  }

  // Returns the nodes of the line under the picture.
  function describeScore({ percent, tally, k }) {
    const figure = percent === null ? "needs more points than k" : `${percent.toFixed(1)}%`;
    const lead = Live.make("strong", {}, `Leave-one-out accuracy: ${figure}.`);
    return [lead, ` ${tally}, k\u00a0=\u00a0${k}.`];
  }

  // Returns a line from the query to each voter, and the dashed outline that holds them.
  function voteLines({ from, voters, outline }) {
    const spokes = voters.map(({ point, label }) => ({
      spots: [from, point],
      colour: Live.colour(label),
    }));
    return [...spokes, { spots: [...outline, outline[0]], dash: [4, 4] }];
  }

  // Sets the picture and all its controls from the state.
  function render() {
    const { points, labels } = drawing.value();
    const tally = Live.tally(points, drawing.dataset());
    drawing.render();
    plot.draw({
      points,
      labels,
      grid,
      lines: vote ? voteLines(vote) : [],
      ringed: vote?.voters.map(({ point }) => point),
      description: `Scatter plot of ${tally}, shaded by predicted class`,
    });
    handle.place(query, Live.colour(vote?.winner));
    ui.k.value = chosenK.get();
    ui.kShown.textContent = chosenK.get();
    Live.fill(ui.status, vote ? describeVote(vote) : (failure ?? waitingWords));
    Live.fill(ui.score, ...(score ? describeScore(score) : []));
  }

  // Actions

  // Shows a change at once, and then what Python makes of it.
  function refresh() {
    render();
    update();
  }

  // Fits the picture and the tools to a drawing that has just been opened.
  function openDrawing() {
    forgetResults();
    plot.frame(drawing.dataset());
    tools.reset();
    query = plot.spot([0.47, 0.48]);
  }

  // Runs the editor's code afresh.
  function rerun() {
    if (score) score.key = null;
    update();
  }

  // Moves the query to a spot.
  function moveQuery(spot) {
    query = spot;
    refresh();
  }

  // Adds points of the chosen class.
  function addPoints(spots) {
    const { points, labels } = drawing.value();
    const label = Number(ui.classes.querySelector(":checked").value);
    drawing.edit({ points: [...points, ...spots], labels: [...labels, ...spots.map(() => label)] });
  }

  // Keeps the points for which `isKept` holds true.
  function keepPoints(isKept) {
    const { points, labels } = drawing.value();
    const kept = (list) => list.filter((_, i) => isKept[i]);
    drawing.edit({ points: kept(points), labels: kept(labels) });
  }

  for (const input of ui.classes.querySelectorAll("input")) {
    input.parentElement.style.setProperty("--swatch", Live.colour(Number(input.value)));
    // A reader who picks a class means to add points to it.
    input.onclick = () => {
      if (!["add", "spray"].includes(tools.chosen())) tools.choose("add");
    };
  }
  ui.k.oninput = () => {
    chosenK.set(ui.k.value);
    refresh();
  };
  work.store.watch(render);
  Live.python.onRetry(update);
  drawing.open();
};
