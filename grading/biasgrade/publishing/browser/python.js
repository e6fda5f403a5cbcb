// JupyterLite loads this in place of Pyodide, in each kernel's worker. It gives it Pyodide, with the kit installed.

const FILES = 40; // about how many a start fetches, for the progress bar
const NEEDS_SKLEARN = /sklearn|fairlearn|credit/; // the other labs start sooner without it
const here = (name) => new URL(name, import.meta.url).href;
const page = new BroadcastChannel(here(".")); // page.js listens

async function get(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) throw new Error(`${url} gave status ${response.status}`);
  return response;
}

// A file that is fetched when Python first opens it, so that a lab fetches only its own data.
function addOnDemand({ FS, ERRNO_CODES }, path, url, size) {
  FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
  FS.writeFile(path, "");
  const { node } = FS.lookupPath(path);
  const ordinary = node.stream_ops;
  function open() {
    const request = new XMLHttpRequest(); // unlike fetch, it can make Python wait
    try {
      request.open("GET", url, false);
      request.responseType = "arraybuffer";
      request.send();
    } catch {
      throw new FS.ErrnoError(ERRNO_CODES.ENETDOWN);
    }
    if (request.response?.byteLength !== size) throw new FS.ErrnoError(ERRNO_CODES.ENETDOWN);
    Object.assign(node, { contents: new Uint8Array(request.response), stream_ops: ordinary });
  }
  Object.assign(node, { usedBytes: size, stream_ops: { ...ordinary, open } });
}

async function start(options) {
  const kit = await (await get(here("kit.json"), { cache: "no-cache" })).json();
  const code = get(here(`kit/${kit.code}`)).then((response) => response.arrayBuffer());
  const makers = await import(here(`${kit.pyodide}pyodide.mjs`));
  const pyodide = await makers.loadPyodide({ ...options, indexURL: here(kit.pyodide), packages: kit.packages });
  const missing = kit.packages.filter((name) => !(name in pyodide.loadedPackages));
  if (missing.length) throw new Error(`${missing.join(", ")} did not arrive`);

  const folder = pyodide.runPython("import site; site.getsitepackages()[0]");
  pyodide.unpackArchive(await code, "zip", { extractDir: folder });
  for (const [name, [digest, size]] of Object.entries(kit.files)) {
    if (!name.startsWith("helpers/")) addOnDemand(pyodide, `${folder}/biaslab/_kit/${name}`, here(`kit/${digest}`), size);
  }
  pyodide.runPython(`
    import gc, os
    gc.set_threshold(50_000)  # importing the libraries makes many objects, and little garbage
    os.environ["PYTHONSTARTUP"] = "${folder}/biaslab/notebook/kernel_startup.py"
  `);

  // The kernel calls this before each cell. Pyodide's own sees no import under %%needs, or inside the kit.
  const loadImports = pyodide.loadPackagesFromImports.bind(pyodide);
  pyodide.loadPackagesFromImports = async (cell) => {
    if (NEEDS_SKLEARN.test(cell) && !pyodide.loadedPackages["scikit-learn"]) await pyodide.loadPackage("scikit-learn");
    return loadImports(cell);
  };
  return pyodide;
}

export async function loadPyodide(options) {
  let files = 0;
  const downloads = new PerformanceObserver((entries) => {
    files += entries.getEntries().length;
    const loading = "Loading Python and its libraries: about 50 MB, the first time.";
    page.postMessage({ loading, share: Math.min(files / FILES, 1) });
  });
  downloads.observe({ type: "resource" });
  try {
    const pyodide = await start(options);
    page.postMessage({});
    return pyodide;
  } catch (error) {
    page.postMessage({ fault: `Python did not load. Check your connection, and reload the page. (${error.message})` });
    throw error;
  } finally {
    downloads.disconnect();
  }
}
