// The reader's work, kept in the browser. Nothing is replaced without a way back.
{
  const MOST_EARLIER = 10;
  const memory = new Map(); // what the storage would not take
  const refusals = new EventTarget();

  // A browser may refuse its storage, or find it full. The page then works from memory.
  function read(key) {
    try {
      return memory.has(key) ? memory.get(key) : localStorage.getItem(key);
    } catch {
      return null;
    }
  }

  function write(key, text) {
    try {
      if (text === null) localStorage.removeItem(key);
      else localStorage.setItem(key, text);
      memory.delete(key);
    } catch {
      memory.set(key, text);
      refusals.dispatchEvent(new Event("refusal"));
    }
  }

  // A text that the reader edits. `show` hears of any that comes from elsewhere than `save`.
  function draft(key, original, show) {
    const stored = () => read(key) ?? original;
    const earlier = () => JSON.parse(read(`${key} earlier`) ?? "[]");
    let text = stored();

    function setEarlier(texts) {
      const distinct = [...new Set(texts)].filter((each) => each !== original);
      write(`${key} earlier`, JSON.stringify(distinct.slice(0, MOST_EARLIER)));
    }

    function save(next) {
      if (next === text) return;
      // A tab that was asleep may have missed the news of another's work.
      if (stored() !== text) setEarlier([stored(), ...earlier()]);
      text = next;
      write(key, text === original ? null : text);
    }

    function replace(next, others) {
      setEarlier(others);
      save(next);
      show(text);
    }

    function refresh() {
      if (stored() === text) return;
      text = stored();
      show(text);
    }
    for (const event of ["storage", "pageshow", "focus"]) addEventListener(event, refresh);

    const others = () => earlier().filter((each) => each !== text);
    return {
      text: () => text,
      save,
      reset: () => replace(original, [text, ...earlier()]),
      hasEarlier: () => others().length > 0,
      // The present text goes to the back of the queue, so that this too can be undone.
      bringBack: () => replace(others()[0] ?? text, [...others().slice(1), text]),
    };
  }

  // Pages on a disk share one storage, and a site may be rebuilt from other code or data.
  Live.digest = (text) => [...text].reduce((sum, c) => (31 * sum + c.codePointAt(0)) >>> 0, 0);

  Live.work = (page) => {
    const key = (name) => `byhand ${page}: ${name}`;
    return {
      get: (name) => read(key(name)),
      set: (name, text) => write(key(name), text),
      draft: (name, original, show) => draft(key(name), original, show),
      onRefusal: (action) => refusals.addEventListener("refusal", action),
    };
  };
}
