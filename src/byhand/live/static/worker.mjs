// Python's own thread. A page on a disk may fetch nothing, so the files come in a message.
const BASE = "https://runtime.invalid/";

// Pyodide would wait for ever on a missing file, or on a browser that is too old for it.
function fatal(error) {
  postMessage({ fatal: String(error) });
  return error;
}

async function unpack([name, base64]) {
  const bytes =
    Uint8Array.fromBase64?.(base64) ?? Uint8Array.from(atob(base64), (c) => c.charCodeAt(0));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  return [name, await new Response(stream).arrayBuffer()];
}

async function start({ packed, modules }) {
  const files = Object.fromEntries(await Promise.all(Object.entries(packed).map(unpack)));
  const text = (name) => new TextDecoder().decode(files[name]);
  const load = (name) => import(`data:text/javascript,${encodeURIComponent(text(name))}`);
  globalThis.fetch = async (url) => {
    const file = files[String(url).replace(BASE, "")];
    if (!file) throw fatal(new Error(`${String(url).replace(BASE, "")} is missing.`));
    return new Response(file, { headers: { "Content-Type": "application/wasm" } });
  };
  const { instantiateStreaming } = WebAssembly;
  WebAssembly.instantiateStreaming = (...given) => instantiateStreaming(...given).catch(fatal);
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
  return pyodide.pyimport("byhand.live.bridge").answer;
}

let answer;
addEventListener("message", async ({ data }) => {
  try {
    if (answer) return postMessage({ reply: answer(data) });
    answer = await start(data);
    postMessage({ ready: true });
  } catch (error) {
    fatal(error);
  }
});
