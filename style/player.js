// Turns an image that has stored frames beside it into a player.
// It only swaps pictures and captions: Python computed and drew them all.
(() => {
  "use strict";
  const FRAME_MS = 800;
  const calm = matchMedia("(prefers-reduced-motion: reduce)");

  function add(parent, tag, properties) {
    return parent.appendChild(Object.assign(document.createElement(tag), properties));
  }

  function build(data, index) {
    const { slider: sliderName, runs, autoplay } = JSON.parse(data.textContent);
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

    function show(position) {
      at = Math.max(0, Math.min(frames.length - 1, position));
      const { src, caption } = frames[at];
      Object.assign(image, { src, alt: `${description} ${caption}` });
      status.textContent = caption;
      Object.assign(slider, { max: frames.length, value: at + 1 });
      slider.setAttribute("aria-valuetext", caption);
    }

    function pause() {
      clearTimeout(timer);
      timer = null;
      toggle.textContent = "Play";
      status.setAttribute("aria-live", "polite");
    }

    function play() {
      toggle.textContent = "Pause";
      status.setAttribute("aria-live", "off"); // too fast to read aloud
      const hold = at === frames.length - 1 ? 4 : 1;
      timer = setTimeout(() => {
        show((at + 1) % frames.length);
        play();
      }, hold * FRAME_MS);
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
      min: 1,
      oninput: () => go(slider.valueAsNumber - 1),
    });

    if (runs.length > 1) {
      const choices = add(player, "div", { className: "controls" });
      choices.setAttribute("role", "radiogroup");
      choices.setAttribute("aria-label", "Run");
      for (const run of runs) {
        const label = add(choices, "label", { className: "choice" });
        const onchange = () => {
          frames = run.frames;
          show(0);
        };
        add(label, "input", { type: "radio", name: `run-${index}`, checked: run === runs[0], onchange });
        label.append(run.name);
      }
    }

    player.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      // Inputs have their own arrow keys, and Alt with an arrow is the browser's.
      if (!step || event.target.matches("input") || event.altKey || event.metaKey) return;
      event.preventDefault();
      go(at + step);
    });
    calm.addEventListener("change", pause);

    go(0);
    if (autoplay && !calm.matches) play();
  }

  document.querySelectorAll("script.frames").forEach(build);
})();
