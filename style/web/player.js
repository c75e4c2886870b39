// Turns an image that has stored frames beside it into a player.
// It only swaps pictures and captions: Python computed and drew them all.
(() => {
  const calm = matchMedia("(prefers-reduced-motion: reduce)");

  function add(parent, tag, properties) {
    return parent.appendChild(Object.assign(document.createElement(tag), properties));
  }

  function build(data) {
    const { slider: sliderName, runs, autoplay, frameMs, holdMs } = JSON.parse(data.textContent);
    const player = add(data.parentElement, "div", { className: "player", tabIndex: 0 });
    player.setAttribute("role", "group");
    player.setAttribute("aria-label", "Player. The left and right arrow keys step.");
    const image = player.appendChild(data.parentElement.querySelector("img"));
    const description = image.alt;
    const status = add(player, "p", { className: "status" });
    const controls = add(player, "div", { className: "controls" });
    const button = (textContent, onclick) =>
      add(controls, "button", { type: "button", textContent, onclick });

    let frames = runs[0].frames;
    let at = 0;
    let timer = null;
    const watcher = new IntersectionObserver((entries) => {
      if (entries.some((entry) => entry.isIntersecting)) play();
    }, { threshold: 0.5 });

    function show(position) {
      at = Math.max(0, Math.min(frames.length - 1, position));
      const { src, caption } = frames[at];
      Object.assign(image, { src, alt: `${description} ${caption}` });
      status.textContent = caption;
      Object.assign(slider, { max: frames.length, value: at + 1 });
      slider.setAttribute("aria-valuetext", caption);
    }

    function pause() {
      watcher.disconnect();
      clearTimeout(timer);
      timer = null;
      toggle.textContent = "Play";
      status.setAttribute("aria-live", "polite");
    }

    function play() {
      watcher.disconnect();
      toggle.textContent = "Pause";
      status.setAttribute("aria-live", "off"); // too fast to read aloud
      const wait = at === frames.length - 1 ? holdMs : frameMs;
      timer = setTimeout(() => {
        show((at + 1) % frames.length);
        play();
      }, wait);
    }

    function go(position) {
      pause();
      show(position);
    }

    const toggle = button("Play", () => {
      if (timer) return pause();
      if (at === frames.length - 1) show(0);
      play();
    });
    button("Back", () => go(at - 1));
    button("Forward", () => go(at + 1));
    const slider = add(add(controls, "label", { textContent: sliderName }), "input", {
      type: "range",
      autocomplete: "off", // or the browser's Back would restore it, and not the picture
      min: 1,
      oninput: () => go(slider.valueAsNumber - 1),
    });

    if (runs.length > 1) {
      const choices = add(player, "div", { className: "controls" });
      choices.setAttribute("role", "group");
      choices.setAttribute("aria-label", "Run");
      // Buttons, since radio inputs would take the arrow keys for themselves.
      for (const run of runs) {
        const choice = add(choices, "button", { type: "button", textContent: run.name });
        choice.setAttribute("aria-pressed", run === runs[0]);
        choice.onclick = () => {
          for (const other of choices.children) other.setAttribute("aria-pressed", other === choice);
          frames = run.frames;
          show(0);
          choice.focus(); // Safari would not, and the arrow keys need it
        };
      }
    }

    player.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      // The slider has its own arrow keys, and Alt with an arrow is the browser's.
      if (!step || event.target.matches("input") || event.altKey || event.metaKey) return;
      event.preventDefault();
      go(at + step);
    });
    calm.addEventListener("change", pause);

    go(0);
    if (autoplay && !calm.matches) watcher.observe(image);
  }

  document.querySelectorAll("script.frames").forEach(build);
})();
