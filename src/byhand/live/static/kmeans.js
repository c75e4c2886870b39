// The K-Means picture: it shows one step of the run that Python makes from the start.
Live.kmeans = (root) => {
  const ui = Live.parts(root);
  const plot = Live.plot(ui.plot);
  const panel = Live.codePanel(ui.code, Live.data.kmeans, {
    label: "The K-Means code",
    first: "squared_distances",
    controls: ui.controls,
    onRun: replay,
  });
  const tools = Live.tools(plot, ui.tools, {
    points: () => setup.points,
    change: (points) => edit({ points }),
    move: moveNearest,
  });
  const score = Live.scoreboard(ui.score);
  const handles = [];
  let dataset = null;
  let setup = null; // the points and the start; replaced at each edit
  let run = null; // Python's steps for some setup and code
  let shown = null; // the run, step and cells that are on show
  let wanted = 0; // the step to show next
  let playing = null;
  let method = null; // the function that is to draw a new start
  let attempt = null; // what the last button asked for, in words

  const current = () => shown?.run.setup === setup;
  const ended = () => current() && shown.run.whole && shown.at === shown.run.steps.length - 1;
  const centroids = () => (current() && shown.at ? shown.step.centroids : setup.start);

  async function compute() {
    if (method) await drawStart();
    const [mine, code, whole] = [setup, panel.code(), wanted > 0];
    if (run?.setup !== mine || run.code !== code || (whole && !run.whole)) {
      const steps = await panel.ask("run", { code, ...mine, most: whole ? null : 1 }, true);
      run = { setup: mine, code, whole, steps };
    }
    const made = run;
    if (made.whole) wanted = Math.min(wanted, Math.max(made.steps.length - 1, 0));
    const at = made.whole && mine === setup ? wanted : 0;
    const step = made.steps[at];
    const values = { code, centroids: step?.centroids ?? mine.start, view: plot.view };
    const grid = await panel.ask("voronoi_cells", values);
    const labels = new Map(mine.points.map((point, i) => [point, step?.labels[i]]));
    shown = { run: made, at, step, grid, labels };
    draw();
    const verdict = score.show(made, ended() && step, Live.tally(mine.points, dataset));
    const words = Live.narrate(shown, ended(), dataset.noun, attempt);
    const next = step && !at ? "Drag the crosses to change the start." : "";
    ui.status.replaceChildren(`${words} `, Live.make("strong", {}, verdict || next));
    panel.light(step?.kind);
  }

  function failed(message) {
    pause();
    [run, shown, wanted] = [null, null, 0];
    draw();
    ui.status.textContent = message;
  }

  const sync = Live.latest(root, panel.guarded(compute, failed));

  function draw() {
    const steps = current() ? shown.run.steps.slice(0, shown.at + 1) : [];
    const trail = (start, j) => ({
      spots: [start, ...steps.map((s) => s.centroids[j])],
      dots: true,
    });
    plot.draw({
      points: setup.points,
      labels: shown?.labels,
      grid: shown?.grid,
      lines: setup.start.map(trail),
      ringed: steps.at(-1)?.changed.map((i) => setup.points[i]),
      description: `Scatter plot of ${Live.tally(setup.points, dataset)}, coloured by cluster`,
    });
    const spots = centroids();
    for (const { button } of handles.splice(spots.length)) button.remove();
    plot.stage.classList.toggle("gliding", steps.length > 1);
    spots.forEach((spot, j) => {
      const label = `Centroid ${j}: drag it, or use the arrow keys`;
      handles[j] ??= Live.handle(plot, "centroid", label, (to) => moveCentroid(j, to));
      handles[j].place(spot, Live.colour(j));
    });
    ui.k.value = ui.kShown.textContent = spots.length;
    ui.step.ariaDisabled = ended();
  }

  // An edit in mid-run carries on from where the centroids are.
  function edit(change) {
    pause();
    setup = { points: setup?.points, start: change.start ?? centroids(), ...change };
    menu.save(setup);
    [wanted, attempt] = [0, null];
    draw();
    sync();
  }

  function moveCentroid(j, spot) {
    edit({ start: centroids().with(j, spot) });
  }

  function moveNearest([x, y]) {
    const gaps = centroids().map(([a, b]) => Math.hypot(a - x, b - y));
    moveCentroid(gaps.indexOf(Math.min(...gaps)), [x, y]);
  }

  function pause() {
    playing = null;
    ui.play.textContent = "Run to the end";
  }

  async function play() {
    const mine = {};
    [playing, attempt] = [mine, "run"];
    ui.play.textContent = "Pause";
    if (Live.calm.matches) wanted = Number.POSITIVE_INFINITY;
    for (await sync(); playing === mine && shown?.step && !ended(); await sync()) {
      const pace = Math.min(450, 3500 / shown.run.steps.length);
      await new Promise((resume) => setTimeout(resume, pace));
      if (playing === mine) wanted += 1;
    }
    if (playing === mine) pause();
  }

  function replay() {
    [run, wanted] = [null, 0];
    play();
  }

  async function drawStart() {
    const [{ points, start }, seed] = [setup, Math.floor(Math.random() * 2 ** 31)];
    const values = { code: panel.code(), points, k: start.length, method, seed };
    method = null;
    const drawn = await panel.ask("start", values);
    if (drawn && start === setup.start) edit({ start: drawn });
  }

  function startBy(name) {
    method = name;
    go(0, name === "random_start" ? "draw a random start" : "draw a k-means++ start");
  }

  function go(step, words) {
    pause();
    [wanted, attempt] = [step, words];
    sync();
  }

  ui.step.onclick = () => go(wanted + 1, "step");
  ui.rewind.onclick = () => go(0);
  ui.play.onclick = () => {
    if (playing) return pause();
    wanted = ended() ? 0 : wanted + 1;
    play();
  };
  ui.random.onclick = () => startBy("random_start");
  ui.spread.onclick = () => startBy("plus_plus_start");
  ui.k.oninput = () => {
    // New centroids come in on a spiral, so that no two coincide.
    const spiral = (j) => plot.spot([Math.cos, Math.sin].map((f) => 0.5 + 0.2 * f(2.4 * j)));
    const old = centroids();
    edit({ start: Array.from({ length: ui.k.valueAsNumber }, (_, j) => old[j] ?? spiral(j)) });
  };
  const { datasets } = Live.data.kmeans;
  ui.k.max = Math.max(ui.k.max, datasets[0].start.length);
  Live.python.onRetry(sync);
  const menu = Live.offer(ui, datasets, ({ points, start }) => ({ points, start }), lay);
  menu.show();

  function lay(chosen, { points, start }) {
    [dataset, shown] = [chosen, null];
    plot.lay(dataset);
    tools.lay(points);
    edit({ points, start });
  }
};
