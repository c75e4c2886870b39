// The record of where runs of K-Means have ended, as values of the WSS. Two endings compare only
// if the points, k and the code are the same, so each such problem has its own record.
{
  const MOST_SHOWN = 6;

  // Rounds a WSS as it is shown, so that endings which look equal are equal.
  const rounded = (wss) => Number(Live.wssText(wss));

  Live.Endings = class {
    constructor(store, { points, start }, code) {
      const digest = Live.digest(JSON.stringify([points, start.length, code]));
      this.store = store;
      this.name = `endings ${digest}`;
    }

    // Returns the different endings, the best first.
    all() {
      return this.store.getList(this.name);
    }

    // Records that a run has ended with this WSS.
    add(wss) {
      const distinct = new Set([...this.all(), rounded(wss)]);
      const sorted = [...distinct].sort((a, b) => a - b);
      this.store.setList(this.name, sorted);
    }

    // Says whether all runs so far have ended in the same place.
    allAgree() {
      return this.all().length <= 1;
    }

    // Says how an ending compares with the others.
    remark(wss) {
      if (this.allAgree()) return "Can another start end elsewhere?";
      if (rounded(wss) > this.all()[0]) return "Stuck higher: you found a local minimum!";
      return "That is the best so far!";
    }

    // Returns the nodes of the line under the picture. `tally` says how many points there are.
    summary(tally) {
      const [best, ...others] = this.all().map(Live.wssText);
      if (best === undefined) return [`${tally}. No run has ended yet.`];
      const lead = Live.make("strong", {}, `Best WSS so far: ${best}.`);
      if (others.length === 0) return [lead];
      return [lead, ` Other endings: ${others.slice(-MOST_SHOWN).join(", ")}.`];
    }
  };
}
