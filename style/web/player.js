// Turns an image that has stored frames beside it into a player.
// It only swaps pictures and captions: Python computed and drew them all.
(() => {
  const STEP_BY_KEY = { ArrowLeft: -1, ArrowRight: 1 };
  const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

  /** Adds an element with some properties to a parent, and gives it. */
  function add(parent, tag, properties) {
    const element = Object.assign(document.createElement(tag), properties);
    parent.append(element);
    return element;
  }

  /** Adds a button to a parent, and gives it. */
  function addButton(parent, text, onclick) {
    return add(parent, "button", { type: "button", textContent: text, onclick });
  }

  /** Tells screen readers that an element is a group of controls, and what it is called. */
  function nameGroup(element, name) {
    element.setAttribute("role", "group");
    element.setAttribute("aria-label", name);
  }

  /** A picture with controls. It plays one run at a time, and a run is a list of frames. */
  class Player {
    /** Builds a player round the image that stands beside a script of frames. */
    constructor(script) {
      this.film = JSON.parse(script.textContent);
      this.frames = this.film.runs[0].frames;
      this.position = 0;
      this.timer = null; // It is set for as long as the player plays.
      this.viewWatcher = new IntersectionObserver((changes) => this.playIfInView(changes), {
        threshold: 0.5,
      });

      this.addPicture(script.parentElement);
      this.addControls();
      if (this.film.runs.length > 1) this.addRunChoices();
      this.box.addEventListener("keydown", (event) => this.onKey(event));
      reducedMotion.addEventListener("change", () => this.pause());

      this.stopAt(0);
      if (this.film.autoplay && !reducedMotion.matches) this.viewWatcher.observe(this.image);
    }

    /** Moves the image into the player's box, with a line for its caption. */
    addPicture(parent) {
      this.image = parent.querySelector("img");
      this.description = this.image.alt;
      this.box = add(parent, "div", { className: "player", tabIndex: 0 });
      nameGroup(this.box, "Player. The left and right arrow keys step.");
      this.box.append(this.image);
      this.status = add(this.box, "p", { className: "status" });
    }

    /** Adds the three buttons and the slider. */
    addControls() {
      const controls = add(this.box, "div", { className: "controls" });
      this.playButton = addButton(controls, "Play", () => this.playOrPause());
      addButton(controls, "Back", () => this.stopAt(this.position - 1));
      addButton(controls, "Forward", () => this.stopAt(this.position + 1));
      const label = add(controls, "label", { textContent: this.film.slider });
      this.slider = add(label, "input", {
        type: "range",
        min: 1,
        // Going back to the page would otherwise restore the slider, but not the picture.
        autocomplete: "off",
        oninput: () => this.stopAt(this.slider.valueAsNumber - 1),
      });
    }

    /** Adds a button for each run. Radio inputs would take the arrow keys for themselves. */
    addRunChoices() {
      const choices = add(this.box, "div", { className: "controls" });
      nameGroup(choices, "Run");
      for (const run of this.film.runs) {
        const button = addButton(choices, run.name, () => this.chooseRun(run, button));
        button.setAttribute("aria-pressed", run.frames === this.frames);
      }
    }

    /** Switches to the start of a run, and marks its button. */
    chooseRun(run, chosen) {
      for (const button of chosen.parentElement.children) {
        button.setAttribute("aria-pressed", button === chosen);
      }
      this.frames = run.frames;
      this.show(0);
      chosen.focus(); // Safari does not focus a clicked button, and the arrow keys need it.
    }

    /** Says whether the last frame is showing. */
    isAtEnd() {
      return this.position === this.frames.length - 1;
    }

    /** Shows the frame at a position, or the nearest one that there is. */
    show(position) {
      this.position = Math.max(0, Math.min(this.frames.length - 1, position));
      const frame = this.frames[this.position];
      this.image.src = frame.src;
      this.image.alt = `${this.description} ${frame.caption}`;
      this.status.textContent = frame.caption;
      this.slider.max = this.frames.length;
      this.slider.value = this.position + 1;
      this.slider.setAttribute("aria-valuetext", frame.caption);
    }

    /** Plays on from the current frame, and starts again after the last. */
    play() {
      this.viewWatcher.disconnect();
      this.playButton.textContent = "Pause";
      this.status.setAttribute("aria-live", "off"); // Captions change too fast to be read aloud.
      const wait = this.isAtEnd() ? this.film.holdMs : this.film.frameMs;
      this.timer = setTimeout(() => {
        this.show((this.position + 1) % this.frames.length);
        this.play();
      }, wait);
    }

    /** Stops playing. Coming into view will not start the player again. */
    pause() {
      this.viewWatcher.disconnect();
      clearTimeout(this.timer);
      this.timer = null;
      this.playButton.textContent = "Play";
      this.status.setAttribute("aria-live", "polite");
    }

    /** Stops playing, and shows the frame at a position. */
    stopAt(position) {
      this.pause();
      this.show(position);
    }

    /** Does what the first button says. */
    playOrPause() {
      if (this.timer) {
        this.pause();
        return;
      }
      if (this.isAtEnd()) this.show(0);
      this.play();
    }

    /** Starts playing if the picture has come into view. */
    playIfInView(changes) {
      if (changes.some((change) => change.isIntersecting)) this.play();
    }

    /** Steps by the arrow keys. The slider has its own, and Alt with an arrow is the browser's. */
    onKey(event) {
      const step = STEP_BY_KEY[event.key];
      if (!step || event.target === this.slider || event.altKey || event.metaKey) return;
      event.preventDefault();
      this.stopAt(this.position + step);
    }
  }

  for (const script of document.querySelectorAll("script.frames")) {
    new Player(script);
  }
})();
