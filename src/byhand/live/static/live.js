// What the other scripts share. They are classic scripts, since modules do not load from a disk.
globalThis.Live = {
  packed: {},
  modules: {},
  calm: matchMedia("(prefers-reduced-motion: reduce)"),

  load: (name) =>
    new Promise((onload, reject) => {
      const onerror = () => reject(new Error(`live/runtime/${name} did not load.`));
      document.head.append(Live.make("script", { src: `live/runtime/${name}`, onload, onerror }));
    }),

  // Strings among the children become text, never markup.
  make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  },

  // The descendants that have a data-part, by that name.
  parts: (root) =>
    Object.fromEntries([...root.querySelectorAll("[data-part]")].map((e) => [e.dataset.part, e])),

  counted: (n, one, many = `${one}s`) => `${n.toLocaleString("en-GB")} ${n === 1 ? one : many}`,

  // Calls made while the task runs merge into one more run, so a drag builds up no queue.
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

  // Swaps the page's still picture for the working parts.
  async open(begin) {
    if (!Live.data.fetched) return;
    const { waiting, notice } = Live.parts(document);
    notice.textContent = "Loading…";
    Live.python.start();
    try {
      await Live.editorReady();
    } catch (error) {
      notice.textContent = `The editor could not start: ${error.message}`;
      return;
    }
    waiting.hidden = true;
    for (const part of document.querySelectorAll(".app")) part.hidden = false;
    begin();
    document.getElementById(location.hash.slice(1))?.scrollIntoView();
  },
};
