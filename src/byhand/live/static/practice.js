// The practice page: an editor for each exercise, and Python's verdict on it.
// Actions change the state, and `render` alone writes to the page.
Live.practice = (root) => {
  const REFUSED = "This browser will not keep your work. Save it as a file.";
  const { make } = Live;
  const ui = Live.parts(root);
  const keptWords = ui.kept.textContent;

  // The state. What the browser keeps is in `answers`, and the rest belongs to this tab.
  const answers = new Live.Answers();
  const { exercises, store } = answers;
  const chosen = store.choice("open", exercises[0].name);
  const verdicts = new Map(); // the last check of each exercise
  let checking = null; // the exercise whose check the learner is waiting for

  const checkOpen = Live.latest(root, checkAndShow);
  const views = new Map(exercises.map((exercise) => [exercise, makeView(exercise)]));
  const finale = Live.finale(ui, answers, check);

  // Adds an exercise's tab and editor to the page, and returns them.
  function makeView(exercise) {
    const tab = make("button", { onclick: () => open(exercise) }, exercise.name);
    const frame = make("div", { className: "editor" });
    ui.list.append(make("li", {}, tab));
    ui.editors.append(frame);
    const editor = new Live.Editor(frame, {
      text: answers.text(exercise),
      label: `Your ${exercise.name}`,
      onRun: checkOpen,
      onEdit: (text, before) => answers.draft(exercise).save(text, before),
    });
    return { tab, frame, editor };
  }

  // Returns the exercise that is open.
  function opened() {
    return exercises.find(({ name }) => name === chosen.get()) ?? exercises[0];
  }

  // Drawing the state

  // Returns some words as nodes, with what stands in backticks set as code.
  function withCode(words) {
    return words.split("`").map((piece, i) => (i % 2 === 1 ? make("code", {}, piece) : piece));
  }

  // Sets an exercise's tab and editor.
  function renderView(exercise) {
    const { tab, frame, editor } = views.get(exercise);
    const passes = answers.passes(exercise);
    const isOpen = exercise === opened();
    tab.classList.toggle("passed", passes);
    tab.ariaLabel = passes ? `${exercise.name}, passed` : exercise.name;
    tab.ariaCurrent = isOpen ? "step" : null;
    frame.hidden = !isOpen;
    editor.show(answers.text(exercise));
  }

  // Shows the last verdict on an exercise, but never against its tick. A failure stays in sight
  // while the learner mends it, and goes once the answer passes. A stale verdict claims no success.
  function renderVerdict(exercise) {
    const verdict = verdicts.get(exercise);
    const passes = answers.passes(exercise);
    const isOverruled = passes && verdict?.isRight === false;
    if (checking === exercise) Live.fill(ui.verdict, make("p", {}, "Checking…"));
    else if (!verdict || isOverruled) Live.fill(ui.verdict);
    else Live.fill(ui.verdict, ...Live.verdict(exercise.name, verdict.reply));
    const hasLostTick = !passes && verdict?.isRight === true;
    const isEdited = verdict?.text !== answers.text(exercise);
    ui.verdict.classList.toggle("stale", hasLostTick || isEdited);
  }

  // Sets all but the final picture from the state.
  function render() {
    const exercise = opened();
    const left = answers.left().length;
    for (const each of exercises) renderView(each);
    renderVerdict(exercise);
    Live.fill(ui.count, `${exercises.length - left} of ${exercises.length} pass`);
    Live.fill(ui.kept, store.isRefused() ? REFUSED : keptWords);
    Live.fill(ui.title, `${exercises.indexOf(exercise) + 1}. `, make("code", {}, exercise.name));
    Live.fill(ui.task, ...withCode(exercise.task));
    Live.fill(ui.hint, ...withCode(exercise.hint));
    Live.fill(ui.next, left > 0 ? "Next" : "See them run");
    ui.next.hidden = !answers.passes(exercise);
    ui.back.hidden = answers.draft(exercise).earlier().length === 0;
  }

  // Actions

  // Opens an exercise, with its hint folded away.
  function open(exercise) {
    if (exercise !== opened()) ui.help.open = false;
    chosen.set(exercise.name);
    render();
  }

  // Checks an answer, marks the line of any error, and returns the verdict.
  async function check(exercise) {
    const verdict = await answers.check(exercise);
    const { editor, line } = verdict.reply.error ?? verdict.reply.result;
    const isThere = editor === exercise.name && verdict.text === answers.text(exercise);
    views.get(exercise).editor.markFault(isThere ? line : null);
    verdicts.set(exercise, verdict);
    render();
    return verdict;
  }

  // Checks the open exercise, and scrolls to the verdict.
  async function checkAndShow() {
    checking = opened();
    render();
    const { isRight } = await check(checking);
    checking = null;
    render();
    ui.verdict.scrollIntoView({ block: "nearest" });
    if (isRight) finale.retry();
  }

  // Opens the next exercise that does not pass, or goes to the final picture if all do.
  function next() {
    const left = answers.left();
    if (left.length === 0) {
      ui.finale.scrollIntoView();
      return;
    }
    const position = exercises.indexOf(opened());
    const later = left.find((exercise) => exercises.indexOf(exercise) > position);
    open(later ?? left[0]);
    // On a phone the editor would raise the keyboard, and push the task off the screen.
    if (matchMedia("(pointer: coarse)").matches) ui.title.focus({ preventScroll: true });
    else views.get(opened()).editor.focus();
    ui.title.scrollIntoView({ block: "nearest" });
  }

  // Drops the verdict on the open exercise, whose answer has just been swapped for another.
  function forgetVerdict() {
    verdicts.delete(opened());
    render();
  }

  ui.check.onclick = checkOpen;
  ui.next.onclick = next;
  ui.save.onclick = () => answers.download();
  ui.reset.onclick = () => {
    answers.draft(opened()).reset();
    forgetVerdict();
  };
  ui.back.onclick = () => {
    answers.draft(opened()).bringBack();
    forgetVerdict();
  };
  store.watch(render);
  render();
  finale.follow();
};
