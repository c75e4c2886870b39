// The K-Means lab. It shows one step of the run that Python makes from the drawing's start.
// Actions change the state, and `render` alone writes to the picture and its controls.
Live.kmeans = (root) => {
  const CHALLENGE = "Six groups"; // the data set on which most starts end in a local minimum
  const prefersNoMotion = matchMedia("(prefers-reduced-motion: reduce)");
  const ui = Live.parts(root);
  const waitingWords = ui.status.textContent;
  const usualMostK = Number(ui.k.max);

  // The state. What the browser keeps is in `work`, and the rest belongs to this tab.
  const work = Live.labWork("kmeans");
  let wanted = 0; // the number of the step to show
  let playback = null; // while the steps play, a token of that playback
  let startMethod = null; // the chapter's function that is to draw a new start
  let attempt = null; // what the last button asked for, in words
  let run = null; // Python's steps, with the drawing and the code that they come from
  let shown = null; // the last step that Python has given the Voronoi cells of
  let failure = null; // why there is no run, in words

  const plot = new Live.Plot(ui.plot);
  const handles = [];
  const drawing = Live.drawing(ui, work, { onOpen: openDrawing, onChange: () => goTo(0) });
  const tools = Live.tools(plot, ui.tools, {
    points,
    onMove: moveNearestCentroid,
    onAdd: (spots) => setPoints([...points(), ...spots]),
    onErase: (isKept) => setPoints(points().filter((_, i) => isKept[i])),
  });
  const panel = Live.codePanel(ui.code, work, {
    label: "The K-Means code",
    controls: ui.controls,
    onRun: replay,
  });
  const update = Live.latest(root, panel.guarded(compute, fail));

  // Reading the state

  // Returns the drawing's points.
  function points() {
    return drawing.value().points;
  }

  // Says whether the step on show is of the present drawing. During a drag it lags behind.
  function isCurrent() {
    return shown?.run.text === drawing.text();
  }

  // Says whether the step on show is the last of the present drawing's run.
  function hasEnded() {
    return isCurrent() && shown.isLast;
  }

  // Returns where the centroids are now.
  function centroids() {
    return isCurrent() && shown.at > 0 ? shown.step.centroids : drawing.value().start;
  }

  // Asking Python

  // Replaces the start by one that the chapter's code draws.
  async function drawStart() {
    const before = drawing.text();
    const values = {
      code: panel.code(),
      points: points(),
      k: centroids().length,
      method: startMethod,
      seed: Math.floor(Math.random() * 2 ** 31),
    };
    startMethod = null;
    const start = await panel.ask("start", values);
    if (start && drawing.text() === before) drawing.edit({ start });
  }

  // Makes `run` match the drawing and the code. While only the first step is wanted, as in a drag,
  // Python stops after it.
  async function updateRun() {
    const text = drawing.text();
    const code = panel.code();
    const isWhole = wanted > 0;
    if (run?.text === text && run.code === code && (run.isWhole || !isWhole)) return;
    const setup = drawing.value();
    const dataset = drawing.dataset();
    const values = { code, ...setup, most: isWhole ? null : 1 };
    const steps = await panel.ask("run", values, { showPrinted: true });
    run = { text, setup, dataset, code, isWhole, steps };
  }

  // Gets the wanted step and its Voronoi cells from Python, and shows them.
  async function compute() {
    if (startMethod) await drawStart();
    await updateRun();
    const made = run; // `run` may be dropped while Python works
    const last = made.steps.length - 1;
    if (made.isWhole) wanted = Math.min(wanted, Math.max(last, 0));
    const at = made.isWhole && made.text === drawing.text() ? wanted : 0;
    const step = made.steps[at];
    const grid = await panel.ask("voronoi_cells", {
      code: made.code,
      centroids: step?.centroids ?? made.setup.start,
      view: plot.square(),
    });
    // Labels are found by place, so that points keep their colours while others come and go.
    const labels = new Map(made.setup.points.map((point, i) => [String(point), step?.labels[i]]));
    shown = { run: made, at, step, grid, labels, isLast: made.isWhole && at === last };
    failure = null;
    if (shown.isLast) new Live.Endings(work.store, made.setup, made.code).add(step.wss);
    render();
    panel.light(step?.kind);
  }

  // Shows why the code gave no step.
  function fail(message) {
    playback = null;
    wanted = 0;
    run = null;
    shown = null;
    failure = message;
    render();
  }

  // Drawing the state

  // Draws the points, the cells and the centroids' trails.
  function renderPlot(setup, dataset) {
    const steps = isCurrent() ? shown.run.steps.slice(0, shown.at + 1) : [];
    const trails = setup.start.map((start, j) => ({
      spots: [start, ...steps.map((step) => step.centroids[j])],
      dots: true,
    }));
    const result = shown?.run.dataset === dataset ? shown : null;
    plot.draw({
      points: setup.points,
      labels: setup.points.map((point) => result?.labels.get(String(point))),
      grid: result?.grid,
      lines: trails,
      ringed: steps.at(-1)?.changed.map((i) => setup.points[i]),
      description: `Scatter plot of ${Live.tally(setup.points, dataset)}, coloured by cluster`,
    });
    plot.stage.classList.toggle("gliding", steps.length > 1);
  }

  // Puts a handle on each centroid, and sets the slider to their number.
  function renderCentroids() {
    const spots = centroids();
    for (const spare of handles.splice(spots.length)) spare.button.remove();
    for (const [j, spot] of spots.entries()) {
      const label = `Centroid ${j}: drag it, or use the arrow keys`;
      handles[j] ??= Live.handle(plot, "centroid", label, (to) => moveCentroid(j, to));
      handles[j].place(spot, Live.colour(j));
    }
    ui.k.max = Math.max(usualMostK, work.datasets[0].start.length, spots.length);
    ui.k.value = spots.length;
    ui.kShown.textContent = spots.length;
  }

  // Returns what follows the words for a step: a remark on an ending, or what to try next.
  function advice(endings) {
    const bold = (words) => Live.make("strong", {}, words);
    if (!hasEnded()) return shown.at === 0 ? [bold("Drag the crosses to change the start.")] : [];
    const remark = bold(endings.remark(shown.step.wss));
    if (!endings.allAgree()) return [remark];
    if (drawing.dataset().name === CHALLENGE) return [remark, " Try Random start."];
    const link = Live.make("button", { className: "link", onclick: openChallenge });
    link.append(`Try ${CHALLENGE}`);
    return [remark, " ", link];
  }

  // Returns the nodes of the line above the picture.
  function status(endings) {
    if (!shown) return [failure ?? waitingWords];
    const { step, at, isLast, run } = shown;
    if (!step) return [Live.tooFewPoints(run.setup.start.length, attempt)];
    return [Live.narrate(step, at, isLast, run.dataset.noun), " ", ...advice(endings)];
  }

  // Sets the picture and all its controls from the state.
  function render() {
    const setup = drawing.value();
    const dataset = drawing.dataset();
    const endings = new Live.Endings(work.store, setup, shown?.run.code ?? panel.code());
    drawing.render();
    renderPlot(setup, dataset);
    renderCentroids();
    Live.fill(ui.status, ...status(endings));
    Live.fill(ui.score, ...endings.summary(Live.tally(setup.points, dataset)));
    Live.fill(ui.play, playback ? "Pause" : "Run to the end");
    ui.step.ariaDisabled = hasEnded();
  }

  // Actions

  // Fits the picture and the tools to a drawing that has just been opened.
  function openDrawing() {
    run = null;
    plot.frame(drawing.dataset());
    tools.reset();
  }

  // Opens the data set with many local minima, and runs it to find its best ending.
  function openChallenge() {
    drawing.choose(CHALLENGE);
    ui.play.focus(); // the button that was pressed is about to go
    play();
  }

  // Replaces the points. In mid-run, the new run starts from where the centroids are.
  function setPoints(next) {
    drawing.edit({ points: next, start: centroids() });
  }

  // Moves centroid j to a spot.
  function moveCentroid(j, spot) {
    drawing.edit({ start: centroids().with(j, spot) });
  }

  // Moves the nearest centroid to a spot.
  function moveNearestCentroid(spot) {
    const distances = centroids().map((centroid) => Live.distance(centroid, spot));
    moveCentroid(distances.indexOf(Math.min(...distances)), spot);
  }

  // Drops or adds centroids. New ones go round a circle in steps of the golden angle, so that no
  // two coincide.
  function setK(k) {
    const start = centroids().slice(0, k);
    while (start.length < k) {
      const angle = 2.4 * start.length;
      start.push(plot.spot([0.5 + 0.2 * Math.cos(angle), 0.5 + 0.2 * Math.sin(angle)]));
    }
    drawing.edit({ start });
  }

  // Stops any playback, and shows a step. `words` say what was asked for, in case it cannot be done.
  function goTo(step, words = null) {
    playback = null;
    wanted = step;
    attempt = words;
    render();
    update();
  }

  // Has one of the chapter's functions draw a new start.
  function startBy(method, words) {
    startMethod = method;
    goTo(0, words);
  }

  // Shows the steps in turn, from the wanted one, until the run ends or another action takes over.
  async function play() {
    const mine = Symbol();
    playback = mine;
    attempt = "run";
    if (prefersNoMotion.matches) wanted = Number.POSITIVE_INFINITY;
    render();
    await update();
    while (playback === mine && shown?.step && !hasEnded()) {
      const milliseconds = Math.min(450, 3500 / shown.run.steps.length);
      await new Promise((resume) => setTimeout(resume, milliseconds));
      if (playback !== mine) return;
      wanted += 1;
      await update();
    }
    if (playback === mine) pause();
  }

  // Stops the playback at the step on show.
  function pause() {
    playback = null;
    render();
  }

  // Plays on from the step on show, or from the start if the run has ended.
  function resume() {
    wanted = hasEnded() ? 0 : wanted + 1;
    play();
  }

  // Runs the editor's code afresh, and plays it from the start.
  function replay() {
    run = null;
    wanted = 0;
    play();
  }

  ui.step.onclick = () => goTo(wanted + 1, "step");
  ui.rewind.onclick = () => goTo(0);
  ui.play.onclick = () => (playback ? pause() : resume());
  ui.random.onclick = () => startBy("random_start", "draw a random start");
  ui.spread.onclick = () => startBy("plus_plus_start", "draw a k-means++ start");
  ui.k.oninput = () => setK(ui.k.valueAsNumber);
  work.store.watch(render);
  Live.python.onRetry(update);
  drawing.open();
};
