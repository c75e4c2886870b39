// Copies in what the live page of version 0.2 stored. Its keys were `code N`, `points N` and
// `choice N`, where N is a digest of the chapter's code or of a data set's first drawing. So a key
// no longer matches once a chapter has changed, and the content must show where an entry belongs.
// The old entries stay, since an older site in the same browser may still read them.
{
  // Returns each old draft of a kind: the N of its key, its text or null, and its other versions.
  function oldDrafts(old, kind) {
    const names = old.names().filter((name) => name.startsWith(`${kind} `));
    const digests = new Set(names.map((name) => Number(name.split(" ")[1])));
    const drafts = [...digests].map((digest) => {
      const text = old.get(`${kind} ${digest}`);
      const earlier = old.getList(`${kind} ${digest} earlier`);
      return { digest, text, versions: text === null ? earlier : [text, ...earlier] };
    });
    return drafts.filter(({ versions }) => versions.length > 0);
  }

  // Adds old versions to a draft, each only once. `text` opens, unless there is newer work.
  function copyInto(draft, { text, versions }) {
    const mark = `${draft.name} imported`;
    const imported = draft.store.getList(mark);
    const fresh = versions.filter((version) => !imported.includes(Live.digest(version)));
    if (fresh.length === 0) return;
    if (fresh.includes(text) && draft.text() === draft.original) draft.save(text);
    const others = fresh.filter((version) => version !== draft.text());
    draft.setEarlier([...draft.earlier(), ...others]);
    draft.store.setList(mark, [...imported, ...fresh.map(Live.digest)]);
  }

  // Counts the functions of a lab's code that these versions define too.
  function sharedFunctions(lab, versions) {
    const headings = Live.data[lab].code.match(/^def \w+\(/gm) ?? [];
    const joined = versions.join("\n");
    return headings.filter((heading) => joined.includes(heading)).length;
  }

  // Copies in each old code that is at least as like this lab's as the other's.
  function importCode(old, lab, otherLab, work) {
    for (const found of oldDrafts(old, "code")) {
      if (sharedFunctions(lab, found.versions) >= sharedFunctions(otherLab, found.versions)) {
        copyInto(work.code, found);
      }
    }
  }

  // Returns the N in the old keys of a data set.
  function oldDigest(dataset) {
    return Live.digest(Live.firstDrawing(dataset));
  }

  // Says whether any of these drawings has one of the data set's points.
  function sharesPoints(dataset, versions) {
    const keys = new Set(dataset.points.map(Live.pointKey));
    const drawn = versions.flatMap((version) => JSON.parse(version).points);
    return drawn.some((point) => keys.has(Live.pointKey(point)));
  }

  // Copies in each old drawing of this lab. Only those of K-Means have a start.
  function importDrawings(old, lab, { datasets, drawings }) {
    for (const found of oldDrafts(old, "points")) {
      const owner = "start" in JSON.parse(found.versions[0]) ? "kmeans" : "knn";
      if (owner !== lab) continue;
      const home =
        datasets.find((dataset) => oldDigest(dataset) === found.digest) ??
        datasets.find((dataset) => sharesPoints(dataset, found.versions));
      if (home) {
        copyInto(drawings.get(home), found);
      } else {
        // It may be of another table, so it waits behind "Bring my points back".
        copyInto(drawings.get(datasets[0]), { text: null, versions: found.versions });
      }
    }
  }

  // Opens the lab on the data set that was last chosen.
  function importChoice(old, otherLab, { store, datasets }) {
    const otherLabs = `choice ${oldDigest(Live.data[otherLab].datasets[0])}`;
    for (const name of old.names()) {
      if (!name.startsWith("choice ") || name === otherLabs) continue;
      const isOffered = datasets.some((dataset) => dataset.name === old.get(name));
      if (isOffered && store.get("dataset") === null) store.set("dataset", old.get(name));
    }
  }

  // Copies a lab's old entries into its `work`, which is what Live.labWork returns.
  Live.importOldWork = (lab, work) => {
    const old = new Live.Store("byhand live: ");
    const otherLab = lab === "kmeans" ? "knn" : "kmeans";
    importCode(old, lab, otherLab, work);
    importDrawings(old, lab, work);
    importChoice(old, otherLab, work);
  };
}
