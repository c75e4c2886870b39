// Python's own thread. A page on a disk may fetch nothing, so the files come in the first message.
// Each later message is a request for bridge.py.
const BASE = "https://runtime.invalid/"; // where Pyodide is told that its files are

// Reports an error that Python cannot go on from, and returns it.
function reportFatal(error) {
  postMessage({ fatal: String(error) });
  return error;
}

// Returns the bytes of a file that runtime/pack.py has packed.
function unpack(base64) {
  const gzipped =
    Uint8Array.fromBase64?.(base64) ?? Uint8Array.from(atob(base64), (c) => c.charCodeAt(0));
  const stream = new Response(gzipped).body.pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).arrayBuffer();
}

// Unpacks all the files at once, and returns them by name.
async function unpackAll(packed) {
  const files = {};
  const jobs = Object.keys(packed).map(async (name) => {
    files[name] = await unpack(packed[name]);
  });
  await Promise.all(jobs);
  return files;
}

// Makes Pyodide's requests return these files. Pyodide would wait for ever on a missing file, or
// in a browser that is too old for it, so both are reported from here.
function serve(files) {
  globalThis.fetch = async (url) => {
    const name = String(url).replace(BASE, "");
    if (!files[name]) throw reportFatal(new Error(`${name} is missing.`));
    return new Response(files[name], { headers: { "Content-Type": "application/wasm" } });
  };
  const { instantiateStreaming } = WebAssembly;
  WebAssembly.instantiateStreaming = (...given) =>
    instantiateStreaming(...given).catch(reportFatal);
}

// Starts Pyodide from its files, and returns it.
async function startPyodide(files) {
  const text = (name) => new TextDecoder().decode(files[name]);
  const load = (name) => import(`data:text/javascript,${encodeURIComponent(text(name))}`);
  serve(files);
  const { loadPyodide } = await load("pyodide.mjs");
  const interpreter = await load("pyodide.asm.mjs");
  return loadPyodide({
    indexURL: BASE,
    packageBaseUrl: BASE,
    createPyodideModule: interpreter.default,
    lockFileContents: text("pyodide-lock.json"),
  });
}

// Starts Python with NumPy and byhand's modules, and returns the function that answers requests.
async function start({ packed, modules }) {
  const files = await unpackAll(packed);
  const pyodide = await startPyodide(files);
  postMessage({ progress: "Starting NumPy" });
  pyodide.unpackArchive(files["numpy.zip"], "wheel");
  for (const [path, source] of Object.entries(modules)) {
    const folder = path.slice(0, path.lastIndexOf("/"));
    pyodide.FS.mkdirTree(`/home/pyodide/${folder}`);
    pyodide.FS.writeFile(path, source);
  }
  return pyodide.pyimport("byhand.live.bridge").answer;
}

let answer = null;
addEventListener("message", async ({ data }) => {
  try {
    if (answer) {
      postMessage({ reply: answer(data) });
    } else {
      answer = await start(data);
      postMessage({ ready: true });
    }
  } catch (error) {
    reportFatal(error);
  }
});
