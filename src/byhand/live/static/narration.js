// Words for the steps of K-Means.
{
  // Writes a WSS as the page shows it.
  Live.wssText = (wss) => (wss < 10 ? wss.toPrecision(3) : wss.toFixed(1));

  // Says what happened in a step. `at` counts from 0.
  function happening(step, at, isLast, [one, many]) {
    const count = step.changed.length;
    const changed = count > 0 ? Live.counted(count, one, many) : `no ${one}`;
    if (isLast)
      return `Finished after ${Live.counted(at + 1, "step")}: ${changed} changed cluster.`;
    const lead = `Step ${at + 1}, ${step.kind}:`;
    if (step.kind === "update") return `${lead} ${Live.counted(step.moved, "centroid")} moved.`;
    const jumped = step.moved ? " A centroid with no points jumped to the farthest one." : "";
    if (at === 0) return `${lead} each ${one} joins its nearest centroid.${jumped}`;
    return `${lead} ${changed} changed cluster.${jumped}`;
  }

  // Describes a step. `noun` is what a point is called, in the singular and the plural.
  Live.narrate = (step, at, isLast, noun) =>
    `${happening(step, at, isLast, noun)} WSS ${Live.wssText(step.wss)}.`;

  // Says why there is no step. `attempt` is what the reader last asked for, if anything.
  Live.tooFewPoints = (k, attempt) => {
    const refusal = attempt ? `Too few points to ${attempt}. ` : "";
    return `${refusal}Add points: k = ${k} needs that many in different places.`;
  };
}
