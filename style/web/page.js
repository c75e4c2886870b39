// Small comforts of every page: code that wraps and copies, figures that enlarge,
// tables that say when they scroll, and notebooks that save from a disk.
(() => {
  const COPIED_NOTICE_MS = 1500;

  /** Makes an element with some properties. */
  function make(tag, properties) {
    return Object.assign(document.createElement(tag), properties);
  }

  /** Gives the elements that match a selector, as an array. */
  function all(selector) {
    return [...document.querySelectorAll(selector)];
  }

  /** Tells report.css how far a line of code is indented, so that it wraps to just inside that. */
  function noteIndent(line) {
    const spaces = line.textContent.match(/^ */)[0];
    line.style.setProperty("--indent", spaces.length);
  }

  /** Copies some code, or selects it if the browser forbids that. Gives a word for what it did. */
  async function copy(code) {
    try {
      await navigator.clipboard.writeText(code.textContent);
      return "Copied";
    } catch {
      getSelection().selectAllChildren(code);
      return "Selected";
    }
  }

  /** Adds a button that copies a block of code. */
  function addCopyButton(block) {
    const button = make("button", { className: "copy", textContent: "Copy" });
    button.onclick = async () => {
      button.textContent = await copy(block.querySelector("code"));
      setTimeout(() => {
        button.textContent = "Copy";
      }, COPIED_NOTICE_MS);
    };
    block.append(button);
  }

  /** Adds a link to the contents above a heading. A floating button would cover the text. */
  function addContentsLink(heading) {
    const link = make("a", {
      className: "to-contents",
      href: "#contents",
      textContent: "↑ Contents",
    });
    heading.before(link);
  }

  /** Shows an image over the whole window, until the reader clicks or presses Escape. */
  function enlarge(image) {
    const dialog = make("dialog", { className: "enlarged" });
    dialog.append(make("img", { src: image.src, alt: image.alt }));
    dialog.append(make("button", { textContent: "Close" }));
    dialog.onclick = () => dialog.close();
    dialog.onclose = () => dialog.remove();
    document.body.append(dialog);
    dialog.showModal();
  }

  /** Makes an image act as a button that enlarges it. */
  function makeEnlargeable(image) {
    image.tabIndex = 0;
    image.setAttribute("role", "button");
    image.onclick = () => enlarge(image);
    // As on a real button, Enter acts when it is pressed, and Space when it is let go.
    image.onkeydown = (event) => {
      if (event.key === " " || event.key === "Enter") event.preventDefault();
      if (event.key === "Enter") enlarge(image);
    };
    image.onkeyup = (event) => {
      if (event.key === " ") enlarge(image);
    };
  }

  /** Marks a scrolling box for as long as its table is too wide for it. */
  function watchWidth(box) {
    const mark = () => box.classList.toggle("too-wide", box.scrollWidth > box.clientWidth);
    // The mark changes the box's height, which an observer may not do before the next frame.
    const observer = new ResizeObserver(() => requestAnimationFrame(mark));
    observer.observe(box);
  }

  /** Unfolds the code that the page's address points into. Not every browser does so itself. */
  function unfoldTarget() {
    const target = document.querySelector("details:not([open]) :target");
    if (!target) return;
    target.closest("details").open = true;
    target.scrollIntoView();
  }

  /** Saves a text as a file. The script beside each notebook calls this with the notebook. */
  function saveDownload(name, text) {
    const file = new Blob([text], { type: "application/octet-stream" });
    const link = make("a", { href: URL.createObjectURL(file), download: name });
    link.click();
  }

  /** Saves a notebook by its script, since from a disk a browser would show the link's JSON. */
  function downloadFromDisk(event) {
    const link = event.target.closest('a[href*="downloads/"]');
    if (!link?.pathname.endsWith(".ipynb") || location.protocol !== "file:") return;
    event.preventDefault();
    const address = new URL(link.href);
    address.pathname += ".js";
    document.head.append(make("script", { src: address }));
  }

  all("pre.sourceCode > code > span").forEach(noteIndent);
  all("div.sourceCode").forEach(addCopyButton);
  all("main:has(#contents) h2").slice(1).forEach(addContentsLink);
  all("figure img").forEach(makeEnlargeable);
  all(".scroll:has(table)").forEach(watchWidth);
  window.addEventListener("load", unfoldTarget);
  window.addEventListener("hashchange", unfoldTarget);
  window.saveDownload = saveDownload;
  document.addEventListener("click", downloadFromDisk);
})();
