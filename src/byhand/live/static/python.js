// Starts Python, asks it one thing at a time, and starts it afresh if it will not answer.
{
  const PARTS = ["interpreter.js", "library.js", "numpy.js"];
  const SECONDS = 4; // Python then ends a loop itself, and can say on which line
  const GRACE = 0.6; // and after this much more it is ended from outside
  const SECONDS_TO_START = 90;
  const queue = [];
  let worker = null;
  let ready = false;
  let failure = null;
  let asked = null;
  let timers = [];

  const words = Live.make("span");
  const progress = Live.make("progress", { max: PARTS.length + 3, ariaLabel: "Python" });
  const stop = Live.make("button", { onclick: interrupt, title: "Esc" }, "Stop");
  const retry = Live.make("button", { onclick: start }, "Try again");
  const bar = Live.make("div", { className: "python", hidden: true }, words, progress, stop, retry);
  words.setAttribute("aria-live", "polite");

  function show(text, control) {
    words.textContent = text;
    bar.hidden = !text;
    for (const each of [progress, stop, retry]) each.hidden = each !== control;
  }

  function advance(text) {
    progress.value += 1;
    show(`${text}…`, progress);
  }

  const after = (seconds, action) => timers.push(setTimeout(action, 1000 * seconds));

  function clearTimers() {
    timers.forEach(clearTimeout);
    timers = [];
  }

  function halt() {
    clearTimers();
    worker?.terminate();
    ready = false;
  }

  function fail(reason) {
    halt();
    failure = { error: { message: `Python could not start: ${reason}` }, printed: "" };
    show(failure.error.message, retry);
    next();
  }

  async function start() {
    halt();
    document.querySelector("main").append(bar);
    failure = null;
    progress.value = 0;
    advance("Loading Python");
    try {
      if (!worker) {
        await Promise.all(PARTS.map((p) => Live.load(p).then(() => progress.value++)));
      }
      progress.value = PARTS.length;
      advance("Starting Python");
      // From a disk, a module worker starts from a data: address but not from a blob: one.
      const address = `data:text/javascript,${encodeURIComponent(Live.data.worker)}`;
      worker = new Worker(address, { type: "module" });
      worker.onmessage = ({ data }) => receive(data);
      worker.onerror = (event) => receive({ fatal: event.message ?? "the browser refused." });
      worker.postMessage({ packed: Live.packed, modules: Live.data.modules });
      after(SECONDS_TO_START, () => fail("it took too long."));
    } catch (error) {
      fail(error.message);
    }
  }

  function receive(message) {
    if (message.progress) return advance(message.progress);
    if (message.fatal)
      return ready ? abandon(`Python crashed: ${message.fatal}`) : fail(message.fatal);
    clearTimers();
    show("");
    ready = true;
    if (message.reply) asked.resolve(JSON.parse(message.reply));
    asked = null;
    next();
  }

  function abandon(message) {
    asked?.resolve({ error: { message, slow: true }, printed: "" });
    asked = null;
    start();
  }

  function interrupt() {
    if (asked && !stop.hidden) abandon("Stopped, as you asked.");
  }

  function next() {
    if (failure) for (const request of queue.splice(0)) request.resolve(failure);
    if (!ready || asked || !queue.length) return;
    asked = queue.shift();
    const { text, seconds } = asked;
    worker.postMessage(text);
    after(0.7, () => show("Python is running…", stop));
    after(seconds + GRACE, () => abandon(`Stopped after ${seconds} s without an answer.`));
  }

  addEventListener("keydown", ({ key }) => key === "Escape" && interrupt());

  Live.python = {
    start,
    // Calls back when the reader tries again after a failed start.
    onRetry: (action) => retry.addEventListener("click", () => action()),
    // Resolves to what bridge.py answers: a result or an error, and what was printed.
    // A job that renews its `seconds` as it goes may be given longer `inAll`.
    ask: (job, values, { seconds = SECONDS, inAll = seconds } = {}) =>
      new Promise((resolve) => {
        queue.push({ text: JSON.stringify([job, values, seconds]), seconds: inAll, resolve });
        next();
      }),
  };
}
