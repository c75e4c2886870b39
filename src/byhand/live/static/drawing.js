// A lab's drawing: the menu of data sets, and the points as the reader has left the chosen one.

// `onOpen` is called when the reader picks, resets or brings back a drawing. `onChange` is called
// after that, and after any edit, in this tab or another.
Live.drawing = (ui, { store, datasets, drawings }, { onOpen, onChange }) => {
  const choice = store.choice("dataset", datasets[0].name);
  let announced = null; // the drawing at the last call of onChange

  // Returns the chosen data set.
  function dataset() {
    return datasets.find(({ name }) => name === choice.get()) ?? datasets[0];
  }

  // Returns the draft that holds the drawing, as JSON.
  function draft() {
    return drawings.get(dataset());
  }

  // Returns the points, with their `start` for K-Means and their `labels` for KNN.
  function value() {
    return JSON.parse(draft().text());
  }

  // Tells the lab of the present drawing.
  function announce() {
    announced = draft().text();
    onChange();
  }

  // Shows the present drawing afresh.
  function open() {
    onOpen();
    announce();
  }

  // Opens the data set of that name.
  function choose(name) {
    choice.set(name);
    open();
  }

  // Replaces some fields of the drawing.
  function edit(changes) {
    draft().save(JSON.stringify({ ...value(), ...changes }));
    announce();
  }

  // Sets the menu and its buttons from the state.
  function render() {
    ui.datasets.value = dataset().name;
    ui.back.hidden = draft().earlier().length === 0;
  }

  ui.datasets.append(...datasets.map(({ name }) => new Option(name)));
  ui.datasets.onchange = () => choose(ui.datasets.value);
  ui.reset.onclick = () => {
    draft().reset();
    open();
  };
  ui.back.onclick = () => {
    draft().bringBack();
    open();
  };
  store.watch(() => {
    if (draft().text() !== announced) announce();
  });
  return { dataset, text: () => draft().text(), value, open, choose, edit, render };
};

// Says how many points there are, as in "1,000 rows, sampled from 5,000".
Live.tally = (points, dataset) => {
  let words = Live.counted(points.length, ...dataset.noun);
  if (points.length >= Live.data.mostPoints) words += " (the most that fit)";
  if (dataset.total > dataset.points.length) {
    words += `, sampled from ${dataset.total.toLocaleString("en-GB")}`;
  }
  return words;
};
