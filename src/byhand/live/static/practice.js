// The practice page: an editor for each exercise, and Python's verdict on it.
Live.practice = (root) => {
  const HOW_TO_PASTE =
    "# In a blank project, paste each function, with its helpers, into its own cell.";
  const { make } = Live;
  const work = Live.work("practice");
  const { preamble, exercises } = Live.data.practice;
  const ui = Live.parts(root);
  const finale = Live.finale(ui);
  const verdicts = new Map();
  let open = null;

  work.onRefusal(() => {
    ui.kept.textContent = "This browser will not keep your work. Save it as a file.";
  });
  const text = ({ draft }) => draft.text();
  const passed = (exercise) => work.get(`${exercise.name} passed`) === text(exercise);
  const upTo = (last) =>
    Object.fromEntries(
      exercises.slice(0, exercises.indexOf(last) + 1).map((e) => [e.name, text(e)]),
    );
  const withCode = (words) => words.split("`").map((s, i) => (i % 2 ? make("code", {}, s) : s));

  for (const exercise of exercises) {
    exercise.tab = make("button", { onclick: () => show(exercise) }, exercise.name);
    exercise.frame = make("div", { className: "editor" });
    ui.list.append(make("li", {}, exercise.tab));
    ui.editors.append(exercise.frame);
    exercise.draft = work.draft(exercise.name, exercise.starter, (code) => {
      exercise.editor.replace(code);
      verdicts.delete(exercise);
      if (exercise === open) ui.verdict.replaceChildren();
    });
    exercise.editor = Live.editor(exercise.frame, {
      text: text(exercise),
      label: `Your ${exercise.name}`,
      onRun: check,
      onChange() {
        exercise.draft.save(exercise.editor.text());
        tick();
      },
    });
  }

  function tick() {
    for (const exercise of exercises) {
      exercise.tab.classList.toggle("passed", passed(exercise));
      exercise.tab.ariaLabel = exercise.name + (passed(exercise) ? ", passed" : "");
    }
    const done = exercises.filter(passed).length;
    ui.count.textContent = `${done} of ${exercises.length} pass`;
    ui.back.hidden = !open.draft.hasEarlier();
    ui.next.hidden = !passed(open);
    ui.next.textContent = done < exercises.length ? "Next" : "See them run";
    ui.verdict.classList.toggle("stale", verdicts.get(open)?.text !== text(open));
    if (done < exercises.length) finale.wait(exercises.length - done);
  }

  function show(exercise) {
    if (open !== exercise) ui.help.open = false;
    open = exercise;
    work.set("open", open.name);
    for (const other of exercises) {
      other.frame.hidden = other !== open;
      other.tab.ariaCurrent = other === open ? "step" : null;
    }
    ui.title.replaceChildren(`${exercises.indexOf(open) + 1}. `, make("code", {}, open.name));
    ui.task.replaceChildren(...withCode(open.task));
    ui.hint.replaceChildren(...withCode(open.hint));
    ui.verdict.replaceChildren(...(verdicts.get(open)?.nodes ?? []));
    tick();
  }

  async function examine(exercise) {
    const checked = text(exercise);
    const reply = await Live.python.ask("check", { preamble, work: upTo(exercise) }, { inAll: 30 });
    const { editor, line } = reply.error ?? reply.result;
    const right = reply.result?.failed === "";
    exercise.editor.fault(editor === exercise.name ? line : null);
    const note = right && reply.result.hint && `${exercise.name}: ${reply.result.hint}`;
    verdicts.set(exercise, { text: checked, note, nodes: Live.verdict(exercise.name, reply) });
    work.set(`${exercise.name} passed`, right ? checked : "no");
    return right;
  }

  // A function that passed may lean on one that has changed since, so all are checked again.
  async function runAll() {
    if (!exercises.every(passed)) return;
    finale.begin([]);
    for (const exercise of exercises) {
      if (!(await examine(exercise))) return show(open);
    }
    finale.begin(exercises.map((exercise) => verdicts.get(exercise)?.note).filter(Boolean));
    await finale.run({ preamble, work: upTo(exercises.at(-1)) });
  }

  const conclude = Live.latest(ui.finale, runAll);
  const checkOpen = Live.latest(root, async () => {
    ui.verdict.replaceChildren(make("p", {}, "Checking…"));
    await examine(open);
    show(open);
    ui.verdict.scrollIntoView({ block: "nearest" });
    conclude();
  });

  function check() {
    checkOpen();
  }

  ui.check.onclick = check;
  ui.reset.onclick = () => open.draft.reset();
  ui.back.onclick = () => open.draft.bringBack();
  ui.next.onclick = () => {
    const left = exercises.filter((exercise) => !passed(exercise));
    if (!left.length) return ui.finale.scrollIntoView();
    show(left.find((e) => exercises.indexOf(e) > exercises.indexOf(open)) ?? left[0]);
    // On a phone the editor would raise the keyboard, and push the task off the screen.
    if (matchMedia("(pointer: coarse)").matches) ui.title.focus({ preventScroll: true });
    else open.editor.focus();
    ui.title.scrollIntoView({ block: "nearest" });
  };
  ui.save.onclick = () => {
    const pieces = [HOW_TO_PASTE, preamble, ...exercises.map(text)].map((piece) => piece.trim());
    const file = new Blob([`${pieces.join("\n\n\n")}\n`], { type: "text/x-python" });
    make("a", { href: URL.createObjectURL(file), download: "practice.py" }).click();
  };
  addEventListener("storage", tick); // another tab's check has passed
  Live.python.onRetry(conclude);
  show(exercises.find(({ name }) => name === work.get("open")) ?? exercises[0]);
  conclude();
};
