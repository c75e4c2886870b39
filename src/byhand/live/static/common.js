// What the other scripts share. They are classic scripts, since modules do not load from a disk.
// site_files.py joins them into live.js, with this one first.
globalThis.Live = {
  // The runtime's scripts fill these two: Python's files, and CodeMirror's packages.
  packed: {},
  modules: {},

  // Loads one of the runtime's scripts.
  load(name) {
    const src = `live/runtime/${name}`;
    return new Promise((resolve, reject) => {
      const onerror = () => reject(new Error(`${src} did not load.`));
      document.head.append(Live.make("script", { src, onload: resolve, onerror }));
    });
  },

  // Makes an element. Strings among the children become text, never markup.
  make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  },

  // Gives an element these children, unless it has equal ones. A needless change would be read
  // aloud by a screen reader, and would take the focus from a button among them.
  fill(element, ...children) {
    const wanted = Live.make("div", {}, ...children);
    if (wanted.innerHTML !== element.innerHTML) element.replaceChildren(...wanted.childNodes);
  },

  // Returns the descendants that have a data-part attribute, by its value.
  parts(root) {
    const parts = {};
    for (const element of root.querySelectorAll("[data-part]")) {
      parts[element.dataset.part] = element;
    }
    return parts;
  },

  // Writes a number with its noun, as in "1 point" and "1,200 points".
  counted(number, one, many = `${one}s`) {
    return `${number.toLocaleString("en-GB")} ${number === 1 ? one : many}`;
  },

  // Returns a number that stands for a text. Keys in readers' browsers hold such numbers, so the
  // formula must not change.
  digest(text) {
    let sum = 0;
    for (const character of text) sum = (31 * sum + character.codePointAt(0)) >>> 0;
    return sum;
  },

  // Returns a function that starts the task. Calls made while it runs merge into one more run, so
  // a drag builds up no queue. The task is given a function that says whether such a run waits.
  // The element's data-busy attribute shows whether the task is running.
  latest(element, task) {
    let running = null;
    let again = false;
    async function drain() {
      element.dataset.busy = true;
      try {
        while (again) {
          again = false;
          await task(() => again);
        }
      } finally {
        running = null;
        element.dataset.busy = false;
      }
    }
    return () => {
      again = true;
      running ??= drain();
      return running;
    };
  },

  // Tells live.css how far down the page the first lab's picture begins, so that it can be sized
  // to fit the first screen whatever the menu, the title and the fonts are.
  measureTop() {
    const plot = document.querySelector(".lab .plot");
    if (!plot) return;
    const top = plot.getBoundingClientRect().top + window.scrollY;
    document.body.style.setProperty("--above-picture", `${top}px`);
  },

  // Starts Python, swaps the page's still picture for its controls, and calls `begin`.
  async open(begin) {
    if (!Live.data.fetched) return;
    const { waiting, notice } = Live.parts(document);
    notice.textContent = "Loading…";
    Live.python.start();
    try {
      await Live.loadEditor();
    } catch (error) {
      notice.textContent = `The editor could not start: ${error.message}`;
      return;
    }
    waiting.hidden = true;
    for (const part of document.querySelectorAll(".app")) part.hidden = false;
    // After Back, a browser would put old values into these, whatever the page's state is.
    for (const control of document.querySelectorAll(".app input, .app select")) {
      control.autocomplete = "off";
    }
    begin();
    Live.measureTop();
    addEventListener("resize", Live.measureTop);
    document.getElementById(location.hash.slice(1))?.scrollIntoView();
  },
};
