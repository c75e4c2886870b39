// A CodeMirror editor for Python, which can light up a function and mark an error's line.
{
  const PACKAGES = ["state", "view", "commands", "language", "lang-python"];
  const loaded = {}; // the packages that have run, by name
  const cm = {}; // all that PACKAGES export

  // Returns what one of the packed CommonJS packages exports, and runs it the first time.
  function require(name) {
    if (!loaded[name]) {
      loaded[name] = { exports: {} };
      Live.modules[name](require, loaded[name], loaded[name].exports);
    }
    return loaded[name].exports;
  }

  // Loads CodeMirror. No editor can be made before this has finished.
  Live.loadEditor = async () => {
    await Live.load("codemirror.js");
    for (const name of PACKAGES) Object.assign(cm, require(`@codemirror/${name}`));
  };

  // Returns an extension, `field`, which gives a CSS class to the lines that the effect `set`
  // lists by number. They keep it until the next such effect or the next edit.
  function lineMarker(className) {
    const set = cm.StateEffect.define();
    const mark = cm.Decoration.line({ class: className });
    const field = cm.StateField.define({
      create: () => cm.Decoration.none,
      update(marks, change) {
        const lines = change.effects.find((effect) => effect.is(set))?.value;
        if (!lines) return change.docChanged ? cm.Decoration.none : marks;
        return cm.Decoration.set(lines.map((n) => mark.range(change.state.doc.line(n).from)));
      },
      provide: (self) => cm.EditorView.decorations.from(self),
    });
    return { set, field };
  }

  // Returns an extension that marks the lines which the original code lacks.
  function differences(original) {
    const known = new Set(original.split("\n"));
    const mark = cm.Decoration.line({ class: "edited" });
    return cm.EditorView.decorations.compute(["doc"], ({ doc }) => {
      const lines = Array.from({ length: doc.lines }, (_, i) => doc.line(i + 1));
      const fresh = lines.filter(({ text }) => !known.has(text));
      return cm.Decoration.set(fresh.map(({ from }) => mark.range(from)));
    });
  }

  // Inserts text of several lines, as dictation and on-screen clipboards type it. If CodeMirror
  // read it back from the page, it could lose a line break at the edge of what it has drawn.
  function typeLines({ inputType, data }, view) {
    if (inputType !== "insertText" || !data?.includes("\n")) return false;
    view.dispatch(view.state.replaceSelection(data), { scrollIntoView: true });
    return true;
  }

  // Returns the extensions that every editor has.
  function basics(label, onRun) {
    function run() {
      onRun();
      return true; // the key has been handled
    }
    return [
      cm.lineNumbers(),
      cm.EditorView.lineWrapping,
      cm.EditorView.domEventHandlers({ beforeinput: typeLines }),
      cm.history(),
      cm.python(),
      cm.indentUnit.of("    "),
      cm.indentOnInput(),
      cm.bracketMatching(),
      cm.syntaxHighlighting(require("@lezer/highlight").classHighlighter),
      cm.keymap.of([
        { key: "Mod-Enter", run },
        { key: "Shift-Enter", run },
        cm.indentWithTab,
        ...cm.defaultKeymap,
        ...cm.historyKeymap,
      ]),
      cm.EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
    ];
  }

  // Lets Tab pass the editor by until the reader begins to edit. From then on it indents.
  function tabPassesUntilEditing(view) {
    view.contentDOM.addEventListener("focus", () => view.setTabFocusMode(true));
    for (const type of ["beforeinput", "click", "keydown"]) {
      view.contentDOM.addEventListener(type, ({ key }) => {
        if (!["Tab", "Shift", "Escape"].includes(key)) view.setTabFocusMode(false);
      });
    }
  }

  // Returns where a top-level function begins in some code, and its text, or null.
  Live.findFunction = (code, name) => {
    // After the `def` line come those that are indented, or that close a long signature.
    const found = new RegExp(`^def ${name}\\(.*(\\n+[ \\t)].*)*`, "m").exec(code);
    return found && { from: found.index, text: found[0] };
  };

  Live.Editor = class {
    #lit = lineMarker("lit");
    #faulty = lineMarker("faulty");
    #view;

    // `onEdit(text, before)` is told of each edit. With an `original`, changed lines are marked.
    constructor(parent, { text, original, label, onRun, onEdit }) {
      const listener = cm.EditorView.updateListener.of((update) => {
        const wasShown = update.transactions.some((change) => change.isUserEvent("show"));
        if (update.docChanged && !wasShown) onEdit(this.text(), update.startState.doc.toString());
      });
      const extensions = [basics(label, onRun), listener, this.#lit.field, this.#faulty.field];
      if (original) extensions.push(differences(original));
      this.#view = new cm.EditorView({ doc: text, extensions, parent });
      tabPassesUntilEditing(this.#view);
    }

    // Returns the document, as CodeMirror holds it.
    get #doc() {
      return this.#view.state.doc;
    }

    // Returns the code.
    text() {
      return this.#doc.toString();
    }

    // Shows stored code. That does not count as an edit.
    show(text) {
      if (text === this.text()) return;
      const changes = { from: 0, to: this.#doc.length, insert: text };
      this.#view.dispatch({ changes, userEvent: "show" });
    }

    // Edits a function, by replacing the first `before` in it.
    replaceInFunction(name, before, after) {
      const found = Live.findFunction(this.text(), name);
      const from = found.from + found.text.indexOf(before);
      this.#view.dispatch({ changes: { from, to: from + before.length, insert: after } });
    }

    // Puts the cursor into the editor.
    focus() {
      this.#view.focus();
    }

    // Scrolls a function into sight.
    revealFunction(name) {
      this.#reveal(Live.findFunction(this.text(), name)?.from ?? 0);
    }

    // Highlights the lines of a function, or none if the code has no such function.
    lightFunction(name) {
      const found = Live.findFunction(this.text(), name);
      let lines = [];
      if (found) {
        const first = this.#doc.lineAt(found.from).number;
        lines = found.text.split("\n").map((_, i) => first + i);
      }
      this.#view.dispatch({ effects: this.#lit.set.of(lines) });
    }

    // Marks a line as the place of an error, and scrolls to it. Without a line, it clears the mark.
    markFault(line) {
      const lines = line ? [Math.min(line, this.#doc.lines)] : [];
      this.#view.dispatch({ effects: this.#faulty.set.of(lines) });
      if (line) this.#reveal(this.#doc.line(lines[0]).from);
    }

    // Scrolls to a position once the editor is on the screen, since only then do its lines have
    // their true heights.
    #reveal(position) {
      const observer = new IntersectionObserver((entries) => {
        if (!entries.at(-1).isIntersecting) return;
        observer.disconnect();
        requestAnimationFrame(() => this.#scrollTo(Math.min(position, this.#doc.length)));
      });
      observer.observe(this.#view.dom);
    }

    // Scrolls the editor alone, where CodeMirror's own way would move the page too.
    #scrollTo(position) {
      const { top } = this.#view.lineBlockAt(position);
      const scroller = this.#view.scrollDOM;
      const below = top - scroller.scrollTop;
      const isInSight = below >= 0 && below < 0.7 * scroller.clientHeight;
      if (!isInSight) scroller.scrollTop = top - this.#view.defaultLineHeight;
    }
  };
}
