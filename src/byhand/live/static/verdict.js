// Lays out Python's verdict on an exercise.
{
  const { make } = Live;
  const LABELS = { given: "Given", expected: "Expected", got: "Got" };

  function place(name, { editor, line }) {
    if (!line) return "";
    return editor === name ? `Line ${line}: ` : `Line ${line} of ${editor}: `;
  }

  function evidence(name, verdict) {
    const texts = { ...verdict, got: verdict.got && place(name, verdict) + verdict.got };
    const rows = Object.entries(LABELS).filter(([key]) => texts[key]);
    const row = ([key, label]) => [make("dt", {}, label), make("dd", {}, texts[key])];
    return [
      rows.length ? make("dl", {}, ...rows.flatMap(row)) : "",
      verdict.hint && make("p", { className: "diagnosis" }, verdict.hint),
    ];
  }

  Live.verdict = (name, { result, error, printed }) => {
    const printout = make("pre", { className: "printout", tabIndex: 0 }, printed);
    if (error)
      return [make("p", { className: "fault" }, place(name, error) + error.message), printout];
    const claims = result.held.map((claim) => make("li", { className: "holds" }, `It ${claim}.`));
    if (result.failed) {
      const words = make("strong", {}, `Not yet true: it ${result.failed}.`);
      claims.push(make("li", { className: "fails" }, words, ...evidence(name, result)));
    }
    const lead = result.failed ? "" : make("p", { className: "success" }, `Your ${name} passes.`);
    const note = result.failed ? [] : evidence(name, result);
    return [lead, ...note, make("ul", {}, ...claims), printout];
  };
}
