// The learner's work, kept in the browser. Each entry has its own key, so tabs do not clash.
{
  const memory = new Map();
  const key = (name) => `byhand practice: ${name}`;

  // A browser may refuse its storage, or find it full. The page then works from memory.
  function stored(use) {
    try {
      return use(localStorage);
    } catch {
      Live.work.onRefusal();
    }
  }

  Live.work = {
    onRefusal() {},
    get(name) {
      if (!memory.has(name))
        memory.set(
          name,
          stored((s) => s.getItem(key(name))),
        );
      return memory.get(name);
    },
    set(name, text) {
      memory.set(name, text);
      stored((s) => s.setItem(key(name), text));
    },
    download(name, text) {
      const href = URL.createObjectURL(new Blob([text], { type: "text/x-python" }));
      Live.make("a", { href, download: name }).click();
    },
  };
}
