// The learner's answers to the exercises, and which of them pass. The browser keeps each answer
// under the exercise's name, and under `NAME passed` the last text of it that passed.
{
  const SECONDS_FOR_A_CHECK = 30;
  const HOW_TO_PASTE =
    "# In a blank project, paste each function, with its helpers, into its own cell.";

  Live.Answers = class {
    store = new Live.Store("byhand practice: ");
    exercises = Live.data.practice.exercises;
    preamble = Live.data.practice.preamble;

    // Returns the draft that holds an answer.
    draft({ name, starter }) {
      return this.store.draft(name, starter);
    }

    // Returns the code of an answer.
    text(exercise) {
      return this.draft(exercise).text();
    }

    // Says whether an answer has passed as it now stands.
    passes(exercise) {
      return this.store.get(`${exercise.name} passed`) === this.text(exercise);
    }

    // Returns the exercises that do not pass yet.
    left() {
      return this.exercises.filter((exercise) => !this.passes(exercise));
    }

    // Returns the code of each answer by name, as far as the exercise `last`.
    upTo(last = this.exercises.at(-1)) {
      const chosen = this.exercises.slice(0, this.exercises.indexOf(last) + 1);
      return Object.fromEntries(chosen.map((exercise) => [exercise.name, this.text(exercise)]));
    }

    // Has Python check an answer, and records the outcome. Returns the `text` that was checked,
    // Python's `reply`, and `isRight`, which is null if the check was stopped or could not run.
    async check(exercise) {
      const text = this.text(exercise);
      const values = { preamble: this.preamble, work: this.upTo(exercise) };
      const reply = await Live.python.ask("check", values, { inAll: SECONDS_FOR_A_CHECK });
      if (reply.error?.unanswered) return { text, reply, isRight: null };
      const isRight = reply.result?.failed === "";
      const key = `${exercise.name} passed`;
      if (isRight) this.store.set(key, text);
      // A tick goes only if its own text fails, so undoing a bad edit brings the tick back.
      else if (this.store.get(key) === text) this.store.set(key, null);
      return { text, reply, isRight };
    }

    // Offers all the answers as one Python file.
    download() {
      const pieces = [HOW_TO_PASTE, this.preamble, ...Object.values(this.upTo())];
      const code = pieces.map((piece) => piece.trim()).join("\n\n\n");
      const file = new Blob([`${code}\n`], { type: "text/x-python" });
      Live.make("a", { href: URL.createObjectURL(file), download: "practice.py" }).click();
    }
  };
}
