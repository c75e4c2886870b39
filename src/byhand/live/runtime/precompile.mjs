// Only Pyodide's own Python can write bytecode that it will read.
import { readFileSync } from "node:fs";
import { loadPyodide } from "./pyodide.mjs";

const pyodide = await loadPyodide();
pyodide.mountNodeFS("/work", ".");
pyodide.FS.chdir("/work");
pyodide.unpackArchive(new Uint8Array(readFileSync("numpy.zip")), "wheel");
pyodide.runPython(readFileSync("precompile.py", "utf8"));
