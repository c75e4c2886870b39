// Lays out Python's verdict on an exercise.
{
  const { make } = Live;

  // Says on which line something happened, as the start of a sentence, if that is known.
  function where(name, { editor, line }) {
    if (!line) return "";
    return editor === name ? `Line ${line}: ` : `Line ${line} of ${editor}: `;
  }

  // Returns the nodes for the case that failed and for the hint, as far as there are any.
  function evidence(name, verdict) {
    const texts = {
      Given: verdict.given,
      Expected: verdict.expected,
      Got: verdict.got && where(name, verdict) + verdict.got,
    };
    const table = make("dl");
    for (const [label, text] of Object.entries(texts)) {
      if (text) table.append(make("dt", {}, label), make("dd", {}, text));
    }
    const nodes = table.hasChildNodes() ? [table] : [];
    if (verdict.hint) nodes.push(make("p", { className: "diagnosis" }, verdict.hint));
    return nodes;
  }

  // Returns the nodes for Python's reply to a check of the exercise `name`.
  Live.verdict = (name, { result, error, printed }) => {
    const printout = make("pre", { className: "printout", tabIndex: 0 }, printed);
    if (error) {
      return [make("p", { className: "fault" }, where(name, error) + error.message), printout];
    }
    const claims = make("ul");
    for (const claim of result.held) {
      claims.append(make("li", { className: "holds" }, `It ${claim}.`));
    }
    if (result.failed) {
      const words = make("strong", {}, `Not yet true: it ${result.failed}.`);
      claims.append(make("li", { className: "fails" }, words, ...evidence(name, result)));
      return [claims, printout];
    }
    const success = make("p", { className: "success" }, `Your ${name} passes.`);
    return [success, ...evidence(name, result), claims, printout];
  };
}
