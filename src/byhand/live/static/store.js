// The reader's work, kept in the browser's localStorage. The pages keep no copy of it: they read
// it from here each time they draw, and draw again whenever it changes.
{
  const MOST_EARLIER = 10;
  // A browser may refuse its storage, or find it full. What it would not take is kept here.
  const memory = new Map();

  // Returns the text under a key, or null.
  function read(key) {
    if (memory.has(key)) return memory.get(key);
    try {
      return localStorage.getItem(key);
    } catch {
      return null;
    }
  }

  // Puts a text under a key. Null removes the key.
  function write(key, text) {
    try {
      if (text === null) localStorage.removeItem(key);
      else localStorage.setItem(key, text);
      memory.delete(key);
    } catch {
      memory.set(key, text);
    }
  }

  // Returns every key in the browser's storage.
  function keys() {
    try {
      return Object.keys(localStorage).sort();
    } catch {
      return [];
    }
  }

  // A text that the reader edits, such as some code, with the versions that were set aside.
  class Draft {
    constructor(store, name, original) {
      this.store = store;
      this.name = name;
      this.original = original;
    }

    // Returns the present version.
    text() {
      return this.store.get(this.name) ?? this.original;
    }

    // Returns the other versions, the newest first.
    earlier() {
      const present = this.text();
      return this.store.getList(`${this.name} earlier`).filter((text) => text !== present);
    }

    // Replaces the list of other versions.
    setEarlier(texts) {
      const distinct = new Set(texts);
      distinct.delete(this.original);
      this.store.setList(`${this.name} earlier`, [...distinct].slice(0, MOST_EARLIER));
    }

    // Stores an edit of the text `before`. If that is not the present version, this tab has missed
    // another tab's work, which is then set aside and not lost.
    save(text, before = this.text()) {
      if (before !== this.text()) this.setEarlier([this.text(), ...this.earlier()]);
      this.store.set(this.name, text === this.original ? null : text);
    }

    // Sets the present version aside, and goes back to the original.
    reset() {
      this.setEarlier([this.text(), ...this.earlier()]);
      this.save(this.original);
    }

    // Brings the newest other version back. The present one goes to the end of the list, so that
    // repeated calls go round all of them.
    bringBack() {
      const [newest, ...rest] = this.earlier();
      if (newest === undefined) return;
      this.setEarlier([...rest, this.text()]);
      this.save(newest);
    }
  }

  // The entries whose keys begin with a prefix. Each has its own key, so tabs do not clash.
  Live.Store = class {
    #listeners = [];
    #announcing = false;

    constructor(prefix) {
      this.prefix = prefix;
    }

    // Returns the text of an entry, or null.
    get(name) {
      return read(this.prefix + name);
    }

    // Changes an entry. Null removes it.
    set(name, text) {
      if (text === this.get(name)) return;
      write(this.prefix + name, text);
      this.#announce();
    }

    // Returns an entry that holds a list, which is empty at first.
    getList(name) {
      return JSON.parse(this.get(name) ?? "[]");
    }

    // Changes an entry that holds a list.
    setList(name, list) {
      this.set(name, JSON.stringify(list));
    }

    // Returns the names of the entries.
    names() {
      const own = keys().filter((key) => key.startsWith(this.prefix));
      return own.map((key) => key.slice(this.prefix.length));
    }

    // Says whether some work will be gone when the page closes.
    isRefused() {
      return memory.size > 0;
    }

    // Returns the draft of that name.
    draft(name, original) {
      return new Draft(this, name, original);
    }

    // Returns a choice that each tab makes for itself, such as which exercise is open. A new tab
    // begins with the last that any tab made.
    choice(name, initial) {
      let value = this.get(name) ?? initial;
      return {
        get: () => value,
        set: (next) => {
          value = next;
          write(this.prefix + name, next);
        },
      };
    }

    // Calls the listener after each change, in this tab or another. A page that was hidden or
    // asleep may have missed some, so it is also called when the reader returns.
    watch(listener) {
      this.#listeners.push(listener);
      addEventListener("storage", ({ key }) => {
        const wasCleared = key === null;
        if (wasCleared || key.startsWith(this.prefix)) listener();
      });
      addEventListener("pageshow", () => listener());
      addEventListener("focus", () => listener());
    }

    // Calls the listeners once the present action is over, so that none sees half of its changes.
    #announce() {
      if (this.#announcing) return;
      this.#announcing = true;
      queueMicrotask(() => {
        this.#announcing = false;
        for (const listener of this.#listeners) listener();
      });
    }
  };
}
