// The code beside a picture: its editor, the suggested edits, and what it printed or raised.
{
  const FIRST_IN_SIGHT = "squared_distances";
  const KEYS = "Ctrl+Enter runs. Esc, then Tab, leaves the editor.";
  const EDITED = "This is your own version: green lines are not in the chapter’s code.";
  const REFUSED = "This browser will not keep your code or your points.";
  const STUCK = "This code had to be stopped. Change it, or press “Run the code” to try again.";

  // The reader's code gave no result. The message says why.
  class Failure extends Error {}
  // The code was run anew while Python worked, so its answer is of no use.
  class Outdated extends Error {}

  // Fills `root` with the panel for a lab's `work`. `onRun` is called when the code is to run, and
  // `controls` is the element above the picture.
  Live.codePanel = (root, { store, code: draft }, { label, controls, onRun }) => {
    const { make } = Live;
    let stuckCode = null; // code that ran out of time, which a mere drag should not run again
    let isOutdated = false; // whether the code was run anew since the present task began
    let wasPressed = false; // whether a button asked for that run

    const button = (words, action, className = "") =>
      make("button", { className, onclick: () => press(action) }, words);
    const toggles = Live.suggestions(draft.original).map((edit) => ({
      edit,
      element: button(edit.words, () => toggle(edit)),
    }));
    const frame = make("div", { className: "editor" });
    const fault = make("p", { className: "fault", role: "alert" });
    const printout = make("pre", { className: "printout", tabIndex: 0 });
    const runButton = button("Run the code", run, "primary");
    const restoreButton = button("Restore the chapter’s code", restore);
    const backButton = button("Bring my code back", bringBack);
    const note = make("p", { className: "note" });
    const suggested = toggles.length > 0 ? ["Try:", ...toggles.map(({ element }) => element)] : [];
    root.append(
      make("div", { className: "row" }, ...suggested),
      frame,
      fault,
      printout,
      make("div", { className: "row" }, runButton, restoreButton, backButton),
      note,
      make("p", { className: "keys" }, KEYS),
    );
    const editor = new Live.Editor(frame, {
      text: draft.text(),
      original: draft.original,
      label,
      onRun: run,
      onEdit: (text, before) => draft.save(text, before),
    });

    // Says whether the function that an edit changes holds some text.
    function holds(edit, text) {
      return Live.findFunction(draft.text(), edit.name)?.text.includes(text) ?? false;
    }

    // Sets the buttons and the note from the stored code.
    function render() {
      backButton.hidden = draft.earlier().length === 0;
      for (const { edit, element } of toggles) element.ariaPressed = holds(edit, edit.edited);
      if (store.isRefused()) note.textContent = REFUSED;
      else note.textContent = draft.text() === draft.original ? "" : EDITED;
    }

    // Shows an error, if any, and what the code printed. Returns the words for the error.
    function report(error, printed) {
      const where = error?.line ? `Line ${error.line}: ` : "";
      fault.textContent = error ? where + error.message : "";
      printout.textContent = printed;
      editor.markFault(error?.line);
      return fault.textContent;
    }

    // Has the lab run the code.
    function run() {
      stuckCode = null;
      isOutdated = true;
      wasPressed = false;
      report(null, "");
      onRun();
    }

    // Does a button's action. On a narrow screen the picture is above the code, so if the run
    // works, `ask` scrolls up to it.
    function press(action) {
      action();
      wasPressed = fault.textContent === ""; // a suggestion that does not fit starts no run
    }

    // Puts the stored code into the editor, and runs it.
    function showAndRun() {
      editor.show(draft.text());
      editor.revealFunction(FIRST_IN_SIGHT);
      run();
    }

    // Sets the reader's code aside for the chapter's.
    function restore() {
      draft.reset();
      showAndRun();
    }

    // Brings back the code that was last set aside.
    function bringBack() {
      draft.bringBack();
      showAndRun();
    }

    // Makes a suggested edit, or unmakes it, and runs the code.
    function toggle(edit) {
      const isMade = holds(edit, edit.edited);
      const before = isMade ? edit.edited : edit.plain;
      const after = isMade ? edit.plain : edit.edited;
      if (!holds(edit, before)) {
        fault.textContent = `${edit.name} no longer holds ${before}. Make the change yourself, or restore the chapter’s code.`;
        return;
      }
      editor.replaceInFunction(edit.name, before, after);
      editor.revealFunction(edit.name);
      run();
    }

    // Returns the result of a job in jobs.py. If there is none, it shows why, and throws.
    async function ask(job, values, { showPrinted = false } = {}) {
      const code = values.code ?? draft.text();
      if (code === stuckCode) throw new Failure(STUCK);
      const { result, error, printed } = await Live.python.ask(job, values);
      if (isOutdated) throw new Outdated();
      if (wasPressed && !error) controls.scrollIntoView({ block: "nearest" });
      wasPressed = false;
      if (error) {
        if (error.slow) stuckCode = code;
        if (code !== draft.text()) error.line = null; // the lines may have moved since
        throw new Failure(report(error, printed));
      }
      if (showPrinted) report(null, printed);
      return result;
    }

    // Wraps a task that calls `ask`, so that the words of any failure go to `onFailure`.
    function guarded(task, onFailure) {
      return async (...given) => {
        isOutdated = false;
        try {
          await task(...given);
        } catch (error) {
          if (error instanceof Failure) onFailure(error.message);
          else if (!(error instanceof Outdated)) throw error;
        }
      };
    }

    store.watch(() => {
      const wasEditedElsewhere = editor.text() !== draft.text();
      if (wasEditedElsewhere) showAndRun();
      render();
    });
    editor.revealFunction(FIRST_IN_SIGHT);
    render();
    return { ask, guarded, code: () => draft.text(), light: (name) => editor.lightFunction(name) };
  };
}
