// The code beside a picture: its editor, the suggested edits, and what it printed or raised.
{
  const SUGGESTIONS = { median: "Median for mean", manhattan: "Manhattan distance" };
  const HELP = "Ctrl+Enter runs. Esc, then Tab, leaves the editor.";
  const STUCK = "This code had to be stopped. Change it, or press “Run the code” to try again.";

  class Failure extends Error {}

  Live.bench = (root, { code, edits }, { label, first, onRun }) => {
    const { make } = Live;
    const frame = make("div", { className: "editor" });
    const fault = make("p", { className: "fault", role: "alert" });
    const printout = make("pre", { className: "printout", tabIndex: 0 });
    const toggles = Object.entries(edits).map(([name, edit]) => ({
      edit,
      button: make("button", { onclick: () => toggle(edit) }, SUGGESTIONS[name]),
    }));
    const buttons = [
      make("button", { className: "primary", onclick: run }, "Run the code"),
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
      run();
    }

    function restore() {
      editor.replace(code);
      editor.revealFunction(first);
      run();
    }

    function run() {
      stuck = null;
      onRun();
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
      if (stuck === editor.text()) throw new Failure(STUCK);
      const asked = editor.text();
      const reply = await Live.python.ask(job, values);
      if (reply.error?.slow) stuck = asked;
      if (reply.error) throw new Failure(report(reply.error, reply.printed));
      if (heard) report(null, reply.printed);
      return reply.result;
    }

    // Runs a task that asks, and hands the words of any failure to `failed`.
    const guarded = (task, failed) => (value) =>
      task(value).catch((error) => {
        if (!(error instanceof Failure)) throw error;
        failed(error.message);
      });

    return { ask, guarded, code: editor.text, light: editor.light };
  };
}
