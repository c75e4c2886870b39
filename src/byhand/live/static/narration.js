// Words for the steps of K-Means, and the record of where its runs have ended.
{
  const amount = (wss) => (wss < 10 ? wss.toPrecision(3) : wss.toFixed(1));

  function happening({ at, step }, ended, [noun, nouns]) {
    const changed = step.changed.length
      ? Live.counted(step.changed.length, noun, nouns)
      : `no ${noun}`;
    const jumped = step.moved ? " A centroid with no points jumped to the farthest one." : "";
    if (ended) return `Finished after ${Live.counted(at + 1, "step")}: ${changed} changed cluster.`;
    const lead = `Step ${at + 1}, ${step.kind}:`;
    if (step.kind === "update") return `${lead} ${Live.counted(step.moved, "centroid")} moved.`;
    if (at) return `${lead} ${changed} changed cluster.${jumped}`;
    return `${lead} each ${noun} joins its nearest centroid.${jumped}`;
  }

  Live.narrate = (shown, ended, noun, attempt) => {
    if (shown.step) return `${happening(shown, ended, noun)} WSS ${amount(shown.step.wss)}.`;
    const refusal = attempt ? `Too few points to ${attempt}. ` : "";
    return `${refusal}Add points: k = ${shown.run.setup.start.length} needs that many in different places.`;
  };

  function remark(wss, earlier) {
    const best = Math.min(...earlier);
    if (!earlier.length) return "Can another start end elsewhere?";
    if (wss < best) return "A new best!";
    if (wss > best) return "Stuck higher: you found a local minimum!";
    return "That matches the best.";
  }

  // Endings compare only for the same points, k and code, so each has its own record.
  Live.scoreboard = (element) => {
    const records = new WeakMap();
    return {
      // Returns the verdict on a run that has ended.
      show({ setup, code }, last, tally) {
        if (!records.has(setup.points)) records.set(setup.points, {});
        const games = records.get(setup.points);
        const key = `${setup.start.length} ${code}`;
        games[key] ??= new Map();
        const endings = games[key];
        const earlier = [...endings].filter(([s]) => s !== setup).map(([, wss]) => wss);
        if (last) endings.set(setup, +amount(last.wss));
        const [best, ...others] = [...new Set(endings.values())].sort((a, b) => a - b).map(amount);
        const lead = best ? `Best WSS so far: ${best}.` : `${tally}. No run has ended yet.`;
        element.replaceChildren(
          Live.make(best ? "strong" : "span", {}, lead),
          others.length ? ` Other endings: ${others.slice(-6).join(", ")}.` : "",
        );
        return last ? remark(endings.get(setup), earlier) : "";
      },
    };
  };
}
