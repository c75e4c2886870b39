// A CodeMirror editor for Python, which can light up a function and mark an error's line.
{
  const loaded = {};
  const cm = {};
  const PACKAGES = ["state", "view", "commands", "language", "lang-python"];

  function require(name) {
    if (!loaded[name]) {
      loaded[name] = { exports: {} };
      Live.modules[name](require, loaded[name], loaded[name].exports);
    }
    return loaded[name].exports;
  }

  Live.editorReady = async () => {
    await Live.load("codemirror.js");
    Object.assign(cm, ...PACKAGES.map((name) => require(`@codemirror/${name}`)));
  };

  // Gives a range of lines a class, until the next call or the next edit.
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

  // Marks the lines that the original lacks.
  function differences(original) {
    const known = new Set(original.split("\n"));
    const mark = cm.Decoration.line({ class: "edited" });
    return cm.EditorView.decorations.compute(["doc"], ({ doc }) => {
      const lines = Array.from({ length: doc.lines }, (_, i) => doc.line(i + 1));
      const fresh = lines.filter(({ text }) => !known.has(text));
      return cm.Decoration.set(fresh.map(({ from }) => mark.range(from)));
    });
  }

  // Dictation and on-screen clipboards type several lines at once. Left to read them back from
  // the page, CodeMirror can lose a line break at the edge of what it has drawn.
  function typeLines({ inputType, data }, view) {
    if (inputType !== "insertText" || !data?.includes("\n")) return false;
    view.dispatch(view.state.replaceSelection(data), { scrollIntoView: true });
    return true;
  }

  function basics(label, onRun, onChange) {
    const run = () => {
      onRun();
      return true;
    };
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
      cm.EditorView.updateListener.of((update) => update.docChanged && onChange()),
    ];
  }

  // The range of a top-level function, or null.
  Live.findFunction = (code, name) => {
    const found = new RegExp(`^def ${name}\\(.*(\\n+[ \\t)].*)*`, "m").exec(code);
    return found && { from: found.index, to: found.index + found[0].length, text: found[0] };
  };

  Live.editor = (parent, { text, label, onRun, onChange, original }) => {
    const [lit, faulty] = [lineMarker("lit"), lineMarker("faulty")];
    const extensions = [basics(label, onRun, onChange), lit.field, faulty.field];
    if (original) extensions.push(differences(original));
    const view = new cm.EditorView({ doc: text, extensions, parent });
    const doc = () => view.state.doc;

    // Tab indents only once the reader has begun to edit, so that it can pass the editor by.
    view.contentDOM.addEventListener("focus", () => view.setTabFocusMode(true));
    for (const event of ["beforeinput", "click", "keydown"]) {
      const editing = ({ key }) => !["Tab", "Shift", "Escape"].includes(key);
      view.contentDOM.addEventListener(event, (e) => editing(e) && view.setTabFocusMode(false));
    }

    // Scrolls the editor alone, where CodeMirror's own way would move the page too. Lines have
    // their true heights only while the editor is in sight.
    function reveal(position) {
      const sighting = new IntersectionObserver((entries) => {
        if (!entries.at(-1).isIntersecting) return;
        sighting.disconnect();
        requestAnimationFrame(() => scrollTo(Math.min(position, doc().length)));
      });
      sighting.observe(view.dom);
    }

    function scrollTo(position) {
      const { top } = view.lineBlockAt(position);
      const { scrollTop, clientHeight } = view.scrollDOM;
      const inSight = top >= scrollTop && top < scrollTop + 0.7 * clientHeight;
      if (!inSight) view.scrollDOM.scrollTop = top - view.defaultLineHeight;
    }

    const find = (name) => Live.findFunction(doc().toString(), name);

    return {
      find,
      text: () => doc().toString(),
      replace: (insert, from = 0, to = doc().length) =>
        view.dispatch({ changes: { from, to, insert } }),
      focus: () => view.focus(),
      revealFunction: (name) => reveal(find(name)?.from ?? 0),
      light(name) {
        const found = find(name);
        const first = found && doc().lineAt(found.from).number;
        const lines = found ? found.text.split("\n").map((_, i) => first + i) : [];
        view.dispatch({ effects: lit.set.of(lines) });
      },
      fault(line) {
        const lines = line ? [Math.min(line, doc().lines)] : [];
        view.dispatch({ effects: faulty.set.of(lines) });
        if (line) reveal(doc().line(lines[0]).from);
      },
    };
  };
}
