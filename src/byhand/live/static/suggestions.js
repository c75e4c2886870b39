// The edits of the chapters' code that a button makes, and unmakes.
{
  // In the function `name`, what matches `pattern` gives way to `replacement`.
  const SUGGESTIONS = [
    {
      words: "Median for mean",
      name: "update",
      pattern: /(\w+(?:\[[^\]]+\])?)\.mean\(axis=0\)/,
      replacement: "np.median($1, axis=0)",
    },
    {
      words: "Manhattan distance",
      name: "squared_distances",
      pattern: /\(([^()]+)\) \*\* 2|(\w+) ?\*\* ?2/,
      replacement: "np.abs($1$2)",
    },
  ];

  // Returns the edits that fit some code: each turns the text `plain` into `edited` within `name`.
  Live.suggestions = (code) => {
    const edits = [];
    for (const { words, name, pattern, replacement } of SUGGESTIONS) {
      const plain = Live.findFunction(code, name)?.text.match(pattern)?.[0];
      if (plain) edits.push({ words, name, plain, edited: plain.replace(pattern, replacement) });
    }
    return edits;
  };
}
