// Small comforts: code that wraps and copies, figures that enlarge, notebooks that save.
(() => {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const all = (selector) => document.querySelectorAll(selector);

  for (const line of all("pre.sourceCode > code > span")) {
    line.style.setProperty("--indent", line.textContent.match(/^ */)[0].length);
  }

  for (const block of all("div.sourceCode")) {
    const code = block.querySelector("code");
    const button = block.appendChild(make("button", { className: "copy", textContent: "Copy" }));
    button.onclick = async () => {
      try {
        await navigator.clipboard.writeText(code.textContent);
        button.textContent = "Copied";
      } catch {
        getSelection().selectAllChildren(code);
        button.textContent = "Selected";
      }
      setTimeout(() => (button.textContent = "Copy"), 1500);
    };
  }

  // In the flow of the page, since a floating button would cover the text.
  for (const heading of [...all("main:has(#contents) h2")].slice(1)) {
    heading.before(make("a", { className: "to-contents", href: "#contents", textContent: "↑ Contents" }));
  }

  function enlarge(image) {
    const dialog = document.body.appendChild(make("dialog", { className: "enlarged" }));
    dialog.append(make("img", { src: image.src, alt: image.alt }), make("button", { textContent: "Close" }));
    dialog.onclick = () => dialog.close();
    dialog.onclose = () => dialog.remove();
    dialog.showModal();
  }

  for (const image of all("figure img")) {
    Object.assign(image, { tabIndex: 0, onclick: () => enlarge(image) });
    image.setAttribute("role", "button");
    image.onkeyup = (event) => event.key === " " && enlarge(image);
    image.onkeydown = (event) => {
      if (event.key === " " || event.key === "Enter") event.preventDefault();
      if (event.key === "Enter") enlarge(image);
    };
  }

  // From a disk, browsers ignore `download` and show the notebook's JSON. Each notebook
  // has a script beside it that hands its text to this function.
  window.saveDownload = (name, text) => {
    const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
    make("a", { href, download: name }).click();
  };
  document.addEventListener("click", (event) => {
    const link = event.target.closest('a[href*="downloads/"][href$=".ipynb"]');
    if (!link || location.protocol !== "file:") return;
    event.preventDefault();
    document.head.append(make("script", { src: `${link.href}.js` }));
  });
})();
