// Python's own thread. A page on a disk may fetch nothing, so the files come in a message.
const BASE = "https://runtime.invalid/";
const realFetch = fetch;

async function unpack([name, base64]) {
  const { body } = await realFetch(`data:application/gzip;base64,${base64}`);
  const stream = body.pipeThrough(new DecompressionStream("gzip"));
  return [name, await new Response(stream).arrayBuffer()];
}

async function start({ packed, modules }) {
  const files = Object.fromEntries(await Promise.all(Object.entries(packed).map(unpack)));
  const text = (name) => new TextDecoder().decode(files[name]);
  const load = (name) => import(`data:text/javascript,${encodeURIComponent(text(name))}`);
  globalThis.fetch = async (url) => {
    const file = files[String(url).replace(BASE, "")];
    if (!file) throw new Error("this page has no network");
    return new Response(file, { headers: { "Content-Type": "application/wasm" } });
  };
  const { loadPyodide } = await load("pyodide.mjs");
  const pyodide = await loadPyodide({
    indexURL: BASE,
    packageBaseUrl: BASE,
    createPyodideModule: (await load("pyodide.asm.mjs")).default,
    lockFileContents: text("pyodide-lock.json"),
  });
  postMessage({ progress: "Starting NumPy" });
  pyodide.unpackArchive(files["numpy.zip"], "wheel");
  for (const [path, source] of Object.entries(modules)) {
    pyodide.FS.mkdirTree(`/home/pyodide/${path.replace(/[^/]+$/, "")}`);
    pyodide.FS.writeFile(path, source);
  }
  return pyodide.pyimport("byhand.live.page.bridge").answer;
}

let answer;
addEventListener("unhandledrejection", ({ reason }) => postMessage({ fatal: String(reason) }));
addEventListener("message", async ({ data }) => {
  if (answer) return postMessage({ reply: answer(data) });
  answer = await start(data);
  postMessage({ ready: true });
});
