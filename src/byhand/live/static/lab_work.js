// What the browser keeps for a lab: its code, and a drawing for each data set.

// Writes a point as text, rounded so that another build's last digits make no difference.
Live.pointKey = (point) => point.map((value) => value.toPrecision(8)).join(" ");

// Returns a data set's drawing as it is before any edit, in JSON.
Live.firstDrawing = ({ points, start, labels }) =>
  JSON.stringify(start ? { points, start } : { points, labels });

// Returns the store and the drafts of the lab "kmeans" or "knn".
Live.labWork = (lab) => {
  const store = new Live.Store(`byhand live: ${lab} `);
  const { code, datasets } = Live.data[lab];
  // The code's key holds nothing of the chapter, so an edit outlives a new build of the site. A
  // drawing's key holds its data set's points, since it would be wrong on another table's axes.
  const drawings = new Map();
  for (const dataset of datasets) {
    const digest = Live.digest(dataset.points.map(Live.pointKey).join());
    drawings.set(dataset, store.draft(`points ${digest}`, Live.firstDrawing(dataset)));
  }
  const work = { store, datasets, drawings, code: store.draft("code", code) };
  Live.importOldWork(lab, work);
  return work;
};
