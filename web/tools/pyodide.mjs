// Runs a Python script in stock Pyodide: node pyodide.mjs SCRIPT [ARGUMENT ...]
// The repository is mounted at /project, and is the working directory.
import { fileURLToPath } from "node:url";
import { loadPyodide } from "pyodide";

const pyodide = await loadPyodide();
pyodide.mountNodeFS("/project", fileURLToPath(new URL("../..", import.meta.url)));
process.exitCode = await pyodide.runPythonAsync(
  `
import os, runpy, sys
os.chdir("/project")
sys.argv = list(arguments)
sys.dont_write_bytecode = True
outcome = runpy.run_path(sys.argv[0])["main"]()
int((await outcome if hasattr(outcome, "__await__") else outcome) or 0)
`,
  { globals: pyodide.toPy({ arguments: process.argv.slice(2) }) },
);
