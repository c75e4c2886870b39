// The search box. It looks through the headings, terms and functions of the menu's pages.
// filters/search.lua writes an index for each page, as a script that calls `addToSearch`.
(() => {
  const MOST_SHOWN = 12;
  // Among equally good matches, a definition comes before a heading.
  const KINDS = ["term", "function", "class", "page", "heading"];

  const form = document.querySelector("form.search");
  const input = form.querySelector("input");
  const status = form.querySelector("[role=status]");
  const list = form.querySelector("ol");
  const pageLinks = [...document.querySelectorAll(".menu [data-search-index]")];

  const entriesByScript = new Map();
  let loading = null;

  window.addToSearch = (entries) => entriesByScript.set(document.currentScript, entries);

  /** Loads the entries of the page that a link of the menu leads to. */
  async function loadPage(link) {
    const script = document.createElement("script");
    script.src = link.dataset.searchIndex;
    await new Promise((resolve) => {
      script.onload = resolve;
      script.onerror = resolve; // A page that has not been rendered yet has no index.
      document.head.append(script);
    });
    const entries = entriesByScript.get(script) ?? [];
    return entries.map((entry) => ({ ...entry, page: link.textContent, address: link.href }));
  }

  /** Gives the entries of all pages in the menu's order. They are loaded on first use. */
  async function allEntries() {
    loading ??= Promise.all(pageLinks.map(loadPage));
    const pages = await loading;
    return pages.flat();
  }

  /** Splits a text into words, without capitals, accents, plurals or differences of spelling. */
  function wordsOf(text) {
    const unaccented = text.normalize("NFD").replace(/\p{Mark}/gu, "");
    const words = unaccented.toLowerCase().match(/[\p{Letter}\p{Number}+]+/gu) ?? [];
    return words.map((word) => {
      const singular = word.replace(/(...)s$/, "$1");
      const respelled = singular.replace(/(..)our/, "$1or").replace(/(..)iz/, "$1is");
      return respelled.replace(/(....is)(ed|ing|ation)$/, "$1e"); // as in "standardising"
    });
  }

  /** Says whether each word of a query starts some word of a text. */
  function startsWordsOf(text, queryWords) {
    const words = wordsOf(text);
    return queryWords.every((start) => words.some((word) => word.startsWith(start)));
  }

  /** Says how well an entry matches a query, from 5 for its very name to 0 for not at all. */
  function score(entry, query) {
    const names = [entry.name, entry.abbreviation ?? ""];
    const queryWords = wordsOf(query);
    // Without the gaps between words, "kmeans" matches "K-Means".
    const joinedQuery = queryWords.join("");
    const joinedNames = names.map((name) => wordsOf(name).join(""));
    if (queryWords.length === 0) return 0;
    if (names.includes(query)) return 5;
    if (joinedNames.includes(joinedQuery)) return 4;
    if (joinedNames.some((name) => name.startsWith(joinedQuery))) return 3;
    if (startsWordsOf(names.join(" "), queryWords)) return 2;
    if (startsWordsOf(`${entry.name} ${entry.context ?? ""}`, queryWords)) return 1;
    return 0;
  }

  /** Gives the entries whose score is above 0, best first. */
  function ranked(entries, scores) {
    const scored = entries.map((entry, position) => ({ ...entry, score: scores[position] }));
    const matches = scored.filter((entry) => entry.score > 0);
    const kindOrder = (entry) => KINDS.indexOf(entry.kind);
    return matches.sort((a, b) => b.score - a.score || kindOrder(a) - kindOrder(b));
  }

  /** Gives the entries that match a whole query. */
  function find(entries, query) {
    const scores = entries.map((entry) => score(entry, query));
    return ranked(entries, scores);
  }

  /** Gives the entries that match some words of a query. A rare word counts for more. */
  function findInPart(entries, query) {
    const totals = entries.map(() => 0);
    for (const word of query.split(/[\s_]+/)) {
      const scores = entries.map((entry) => score(entry, word));
      const matchCount = scores.filter((points) => points > 0).length;
      const rarity = Math.log(1 + entries.length / (1 + matchCount));
      for (const [position, points] of scores.entries()) totals[position] += points * rarity;
    }
    return ranked(entries, totals);
  }

  /** Makes an element that holds a text. The text is never read as HTML. */
  function textElement(tag, className, text) {
    const element = document.createElement(tag);
    element.className = className;
    element.textContent = text;
    return element;
  }

  /** Makes the list item that leads to an entry. */
  function resultFor(entry) {
    const isCode = entry.kind === "function" || entry.kind === "class";
    const hasAbbreviation = entry.kind === "term" && entry.abbreviation;
    const name = hasAbbreviation ? `${entry.name} (${entry.abbreviation})` : entry.name;
    const link = document.createElement("a");
    link.href = `${entry.address}#${encodeURIComponent(entry.id)}`;
    link.append(textElement(isCode ? "code" : "span", "name", name));
    link.append(` ${entry.kind} · ${entry.page} `);
    link.append(textElement("span", "context", entry.context ?? ""));
    const item = document.createElement("li");
    item.append(link);
    return item;
  }

  /** Says in words how many matches there are. */
  function describe(count) {
    if (count === 0) return "No heading, term or function matches.";
    if (count === 1) return "1 match";
    if (count <= MOST_SHOWN) return `${count} matches`;
    return `The best ${MOST_SHOWN} of ${count} matches`;
  }

  /** Takes the results away. */
  function close() {
    form.classList.remove("open");
    status.textContent = "";
    list.replaceChildren();
  }

  /** Shows the results for what is in the box. */
  async function update() {
    const entries = await allEntries();
    const query = input.value.trim();
    // The reader may have left the box while the indexes were loading.
    if (query === "" || document.activeElement !== input) {
      close();
      return;
    }
    let matches = find(entries, query);
    status.textContent = describe(matches.length);
    if (matches.length === 0) {
      matches = findInPart(entries, query);
      if (matches.length > 0) status.textContent = "These match only some of your words.";
    }
    form.classList.add("open");
    list.replaceChildren(...matches.slice(0, MOST_SHOWN).map(resultFor));
  }

  /** Moves the focus down or up through the box and its results, and round at the ends. */
  function moveFocus(step) {
    const stops = [input, ...list.querySelectorAll("a")];
    const position = stops.indexOf(document.activeElement);
    stops.at((position + step) % stops.length).focus();
  }

  /** Handles the arrow keys and Escape, in the box or among its results. */
  function onSearchKey(event) {
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      moveFocus(event.key === "ArrowDown" ? 1 : -1);
    } else if (event.key === "Escape") {
      input.value = "";
      input.focus();
      close();
    }
  }

  /** Takes the reader to the box when they press the slash key, unless they are typing. */
  function onPageKey(event) {
    const isTyping =
      event.target.isContentEditable || event.target.matches("input, textarea, select");
    if (event.key === "/" && !isTyping && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      input.focus();
      input.select();
    }
  }

  /** Opens the first result. */
  async function onSubmit(event) {
    event.preventDefault();
    await update();
    list.querySelector("a")?.click();
  }

  /** Closes the results when a click or the focus lands outside the search. */
  function closeIfOutside(event) {
    if (!form.contains(event.target)) close();
  }

  input.addEventListener("focus", update);
  input.addEventListener("input", update);
  form.addEventListener("keydown", onSearchKey);
  form.addEventListener("submit", onSubmit);
  // The results close only after the browser has followed the link, which must still be there.
  list.addEventListener("click", () => setTimeout(close));
  document.addEventListener("keydown", onPageKey);
  document.addEventListener("click", closeIfOutside);
  document.addEventListener("focusin", closeIfOutside);
})();
