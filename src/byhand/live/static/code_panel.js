// The code beside a picture: its editor, the suggested edits, and what it printed or raised.
{
  // The function to change, a pattern in it, and what takes the pattern's place.
  const SUGGESTIONS = {
    "Median for mean": ["update", /(\w+\[[^\]]+\])\.mean\(axis=0\)/, "np.median($1, axis=0)"],
    "Manhattan distance": ["squared_distances", /\(([^()]+)\) \*\* 2/, "np.abs($1)"],
  };
  const HELP = "Ctrl+Enter runs. Esc, then Tab, leaves the editor.";
  const STUCK = "This code had to be stopped. Change it, or press “Run the code” to try again.";

  class Failure extends Error {}
  class Outdated extends Error {}

  // One whose place the chapter no longer has is left out.
  function suggestions(code) {
    return Object.entries(SUGGESTIONS).flatMap(([words, [name, pattern, replacement]]) => {
      const old = Live.findFunction(code, name)?.text.match(pattern)?.[0];
      return old ? { words, function: name, old, new: old.replace(pattern, replacement) } : [];
    });
  }

  Live.codePanel = (root, { code }, { label, first, onRun, controls }) => {
    const { make } = Live;
    const draft = Live.work("live").draft(`code ${Live.digest(code)}`, code, (text) => {
      editor.replace(text);
      editor.revealFunction(first);
      run();
    });
    const frame = make("div", { className: "editor" });
    const fault = make("p", { className: "fault", role: "alert" });
    const printout = make("pre", { className: "printout", tabIndex: 0 });
    const toggles = suggestions(code).map((edit) => ({
      edit,
      button: make("button", { onclick: () => toggle(edit) }, edit.words),
    }));
    const back = make("button", { onclick: () => watch(draft.bringBack) }, "Bring my code back");
    const buttons = [
      make("button", { className: "primary", onclick: () => watch(run) }, "Run the code"),
      make("button", { onclick: () => watch(draft.reset) }, "Restore the chapter’s code"),
      back,
    ];
    const suggested = toggles.length ? ["Try:", ...toggles.map(({ button }) => button)] : [];
    root.append(
      make("div", { className: "row" }, ...suggested),
      frame,
      fault,
      printout,
      make("div", { className: "row" }, ...buttons),
      make("p", { className: "keys" }, HELP),
    );
    const editor = Live.editor(frame, {
      text: draft.text(),
      label,
      onRun: run,
      onChange() {
        draft.save(editor.text());
        markButtons();
      },
      original: code,
    });
    editor.revealFunction(first);
    markButtons();
    let stuck = null; // code that ran out of time, which a mere drag should not run again
    let outdated = false; // whether the code was run anew since the present task began
    let watching = false; // whether a button asked for that run

    function holds(edit, text) {
      return editor.find(edit.function)?.text.includes(text) ?? false;
    }

    function markButtons() {
      back.hidden = !draft.hasEarlier();
      for (const { edit, button } of toggles) button.ariaPressed = holds(edit, edit.new);
    }

    function toggle(edit) {
      const [before, after] = holds(edit, edit.new) ? [edit.new, edit.old] : [edit.old, edit.new];
      if (!holds(edit, before)) {
        fault.textContent = `${edit.function} no longer holds ${before}. Make the change yourself, or restore the chapter’s code.`;
        return;
      }
      const { from, text } = editor.find(edit.function);
      const at = from + text.indexOf(before);
      editor.replace(after, at, at + before.length);
      editor.revealFunction(edit.function);
      watch(run);
    }

    function run() {
      [stuck, outdated, watching] = [null, true, false];
      report(null, "");
      onRun();
    }

    // On a narrow screen the picture is above the code, so a run that works scrolls up to it.
    function watch(running) {
      running();
      watching = true;
    }

    function report(error, printed) {
      const where = error?.line ? `Line ${error.line}: ` : "";
      fault.textContent = error ? where + error.message : "";
      printout.textContent = printed;
      editor.fault(error?.line);
      return fault.textContent;
    }

    // A job's result. `heard` marks the job whose printout is shown.
    async function ask(job, values, heard = false) {
      const asked = values.code ?? editor.text();
      if (stuck === asked) throw new Failure(STUCK);
      const { result, error, printed } = await Live.python.ask(job, values);
      if (outdated) throw new Outdated();
      if (watching && !error) controls.scrollIntoView({ block: "nearest" });
      watching = false;
      if (error?.slow) stuck = asked;
      if (error && asked !== editor.text()) error.line = null; // the lines may have moved
      if (error) throw new Failure(report(error, printed));
      if (heard) report(null, printed);
      return result;
    }

    // Runs a task that asks, and hands the words of any failure to `failed`.
    const guarded = (task, failed) => (value) => {
      outdated = false;
      return task(value).catch((error) => {
        if (error instanceof Failure) failed(error.message);
        else if (!(error instanceof Outdated)) throw error;
      });
    };

    return { ask, guarded, code: editor.text, light: editor.light };
  };
}
