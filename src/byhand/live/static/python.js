// Starts Python in a worker, asks it one thing at a time, and restarts it if it will not answer.
{
  const SCRIPTS = ["interpreter.js", "library.js", "numpy.js"];
  const SECONDS = 4; // after this, Python ends a loop itself, and can say on which line
  const GRACE_SECONDS = 0.6; // after this much more, it is ended from outside
  const SECONDS_UNTIL_STOP_SHOWS = 0.7;
  const SECONDS_TO_START = 90;

  const queue = []; // the requests that wait for their turn
  let current = null; // the request that Python is working on
  let worker = null;
  let isReady = false;
  let startFailure = null; // why Python could not start, in words
  let timers = [];

  // The bar at the foot of the window.
  const words = Live.make("span", { ariaLive: "polite" });
  const progress = Live.make("progress", { max: SCRIPTS.length + 3, ariaLabel: "Python" });
  const stop = Live.make("button", { onclick: interrupt, title: "Esc", hidden: true }, "Stop");
  const retry = Live.make("button", { onclick: start }, "Try again");
  const bar = Live.make("div", { className: "python", hidden: true }, words, progress, stop, retry);

  // Shows a text and one of the controls in the bar. An empty text hides the bar.
  function showBar(text, control) {
    words.textContent = text;
    bar.hidden = !text;
    for (const each of [progress, stop, retry]) each.hidden = each !== control;
  }

  // Shows that the start has reached its next stage.
  function advance(stage) {
    progress.value += 1;
    showBar(`${stage}…`, progress);
  }

  // Does something later, unless the timers are cleared first.
  function after(seconds, action) {
    timers.push(setTimeout(action, 1000 * seconds));
  }

  // Cancels all that `after` has put off.
  function clearTimers() {
    for (const timer of timers) clearTimeout(timer);
    timers = [];
  }

  // Ends the worker.
  function halt() {
    clearTimers();
    worker?.terminate();
    isReady = false;
  }

  // Returns the reply to a request that Python never answered. It says nothing about the code.
  function noAnswer(message, { slow }) {
    return { error: { message, slow, unanswered: true }, printed: "" };
  }

  // Gives up a start, and tells all who wait.
  function failToStart(reason) {
    halt();
    startFailure = `Python could not start: ${reason}`;
    showBar(startFailure, retry);
    sendNext();
  }

  // Loads the scripts that hold Python's files.
  function loadScripts() {
    async function load(script) {
      await Live.load(script);
      progress.value += 1;
    }
    return Promise.all(SCRIPTS.map(load));
  }

  // Starts a new worker, and sends it Python's files.
  function startWorker() {
    // From a disk, a module worker starts from a data: address but not from a blob: one.
    const address = `data:text/javascript,${encodeURIComponent(Live.data.worker)}`;
    worker = new Worker(address, { type: "module" });
    worker.onmessage = (event) => receive(event.data);
    worker.onerror = (event) => receive({ fatal: event.message ?? "the browser refused." });
    worker.postMessage({ packed: Live.packed, modules: Live.data.modules });
  }

  // Starts Python afresh.
  async function start() {
    halt();
    document.querySelector("main").append(bar);
    startFailure = null;
    progress.value = 0;
    advance("Loading Python");
    try {
      if (!worker) await loadScripts();
      progress.value = SCRIPTS.length;
      advance("Starting Python");
      startWorker();
      after(SECONDS_TO_START, () => failToStart("it took too long."));
    } catch (error) {
      failToStart(error.message);
    }
  }

  // Handles a message from worker.mjs: progress, a fatal error, readiness or a reply.
  function receive(message) {
    if (message.progress) {
      advance(message.progress);
    } else if (message.fatal && isReady) {
      abandon(`Python crashed: ${message.fatal}`);
    } else if (message.fatal) {
      failToStart(message.fatal);
    } else {
      clearTimers();
      showBar("");
      isReady = true;
      if (message.reply) current.resolve(JSON.parse(message.reply));
      current = null;
      sendNext();
    }
  }

  // Gives up the present request, and restarts Python for the others.
  function abandon(message) {
    current?.resolve(noAnswer(message, { slow: true }));
    current = null;
    start();
  }

  // Stops the present request, if the Stop button is on show.
  function interrupt() {
    if (current && !stop.hidden) abandon("Stopped, as you asked.");
  }

  // Sends the next request if Python is free. After a failed start, it refuses them all.
  function sendNext() {
    if (startFailure) {
      for (const request of queue.splice(0)) {
        request.resolve(noAnswer(startFailure, { slow: false }));
      }
    }
    if (!isReady || current || queue.length === 0) return;
    current = queue.shift();
    const { text, seconds } = current;
    worker.postMessage(text);
    after(SECONDS_UNTIL_STOP_SHOWS, () => showBar("Python is running…", stop));
    after(seconds + GRACE_SECONDS, () => abandon(`Stopped after ${seconds} s without an answer.`));
  }

  addEventListener("keydown", ({ key }) => {
    if (key === "Escape") interrupt();
  });

  Live.python = {
    start,

    // Calls the action when the reader tries again after a failed start.
    onRetry(action) {
      retry.addEventListener("click", () => action());
    },

    // Resolves to what bridge.py answers: a `result` or an `error`, and what was `printed`. A job
    // that restarts its clock of `seconds` as it goes may be given longer `inAll`.
    ask(job, values, { seconds = SECONDS, inAll = seconds } = {}) {
      return new Promise((resolve) => {
        queue.push({ text: JSON.stringify([job, values, seconds]), seconds: inAll, resolve });
        sendNext();
      });
    },
  };
}
