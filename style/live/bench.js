// The code beside a picture: its editor, the suggested edits, and what it printed or raised.
{
  const SUGGESTIONS = { median: "Median for mean", manhattan: "Manhattan distance" };
  const HELP = "Ctrl+Enter runs. Esc, then Tab, leaves the editor.";
  const STUCK = "This code had to be stopped. Change it, or press “Run the code” to try again.";

  class Failure extends Error {}
  class Outdated extends Error {}

  Live.bench = (root, { code, edits }, { label, first, onRun, controls }) => {
    const { make } = Live;
    const frame = make("div", { className: "editor" });
    const fault = make("p", { className: "fault", role: "alert" });
    const printout = make("pre", { className: "printout", tabIndex: 0 });
    const toggles = Object.entries(edits).map(([name, edit]) => ({
      edit,
      button: make("button", { onclick: () => toggle(edit) }, SUGGESTIONS[name]),
    }));
    const buttons = [
      make("button", { className: "primary", onclick: runAndWatch }, "Run the code"),
      make("button", { onclick: restore }, "Restore the chapter’s code"),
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
      text: code,
      label,
      onRun: run,
      onChange: markToggles,
      marksEdits: true,
    });
    editor.revealFunction(first);
    markToggles();
    let stuck = null; // code that ran out of time, which a mere drag should not run again
    let outdated = false; // whether the code was run anew since the present task began
    let watching = false; // whether a button asked for that run

    function holds(edit, text) {
      return editor.find(edit.function)?.text.includes(text) ?? false;
    }

    function markToggles() {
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
      runAndWatch();
    }

    function restore() {
      editor.replace(code);
      editor.revealFunction(first);
      runAndWatch();
    }

    function run() {
      [stuck, outdated, watching] = [null, true, false];
      report(null, "");
      onRun();
    }

    // On a narrow screen the picture is above the code, so a run that works scrolls up to it.
    function runAndWatch() {
      run();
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
