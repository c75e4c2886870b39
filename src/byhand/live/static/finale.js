// The picture at the foot of the practice page. It is grey until all the answers pass, and then
// shows the clusters that they find. `check(exercise)` checks one answer and returns its verdict.
Live.finale = (ui, answers, check) => {
  const SECONDS = 60; // plain loops are right too, and slow on hundreds of points
  const [dataset] = Live.data.kmeans.datasets;
  const { points } = dataset;
  const tally = Live.tally(points, dataset);
  const plot = new Live.Plot(ui.plot);
  const crosses = Live.make("div");
  const update = Live.latest(ui.finale, compute);
  // The last run: the `work` that it is of, the checks' `notes`, and Python's `reply` once it ends.
  let run = null;

  // Returns all the answers as one text, by which a run is known to be current.
  function presentWork() {
    return JSON.stringify(answers.upTo());
  }

  // Checks every answer again, since one that passed may call one that has changed since. Returns
  // Python's reply for the final run, or null if an answer fails or changes on the way.
  async function checkAndRun({ work, notes }) {
    for (const exercise of answers.exercises) {
      const { reply, isRight } = await check(exercise);
      if (isRight === null) return reply;
      if (!isRight || presentWork() !== work) return null;
      if (reply.result.hint) notes.push(`${exercise.name}: ${reply.result.hint}`);
    }
    render();
    const { preamble, chapter } = Live.data.practice;
    const values = { preamble, chapter, work: answers.upTo(), points, k: dataset.start.length };
    return Live.python.ask("finale", values, { seconds: SECONDS });
  }

  // Runs the answers for as long as all pass and the last run is not of them.
  async function compute() {
    while (isDue()) {
      const mine = { work: presentWork(), notes: [], reply: null };
      run = mine;
      render();
      mine.reply = await checkAndRun(mine);
      if (!mine.reply) run = null;
      render();
    }
  }

  // Says whether the answers should run.
  function isDue() {
    return answers.left().length === 0 && run?.work !== presentWork();
  }

  // Says why a run gave no result.
  function describeError({ editor, line, message, slow, unanswered }) {
    if (unanswered) return `${message} Press Check to run your functions again.`;
    if (!line) return message;
    if (!slow) return `Line ${line} of ${editor}: ${message}`;
    return `Your ${editor} is too slow: its loop at line ${line} was still going after ${SECONDS} s. Does it work out the same thing again and again?`;
  }

  // Returns the `words` above the picture, and the `result` to draw if there is one.
  function outcome() {
    const left = answers.left().length;
    if (left > 0) return { words: `${tally}, waiting for ${Live.counted(left, "more function")}.` };
    const { notes = [], reply = null } = run?.work === presentWork() ? run : {};
    if (!reply) return { words: ["All pass. Running your functions…", ...notes].join(" ") };
    if (reply.error) return { words: describeError(reply.error) };
    return { words: reply.result.summary, result: reply.result };
  }

  // Sets the picture and its words from the answers and the last run.
  function render() {
    const { words, result } = outcome();
    const colouring = result ? ", coloured by your clusters" : "";
    Live.fill(ui.outcome, words);
    plot.draw({
      points,
      labels: result?.labels,
      description: `Scatter plot of ${tally}${colouring}`,
    });
    crosses.replaceChildren();
    for (const [j, spot] of (result?.centroids ?? []).entries()) {
      const cross = Live.make("span", { className: "handle centroid" });
      Live.place(plot, cross, spot, Live.colour(j));
      crosses.append(cross);
    }
  }

  // Draws the state, and starts a run if one is due.
  function follow() {
    render();
    update();
  }

  // Tries again, if the last run gave no result.
  function retry() {
    if (run?.reply?.error) run = null;
    follow();
  }

  plot.frame(dataset);
  plot.stage.append(crosses);
  answers.store.watch(follow);
  Live.python.onRetry(retry);
  return { follow, retry };
};
