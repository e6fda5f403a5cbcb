// JupyterLite loads this in place of Pyodide, in each kernel's worker. It gives it Pyodide, with the kit installed.

const FILES = 40; // about how many a start fetches, for the progress bar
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

// These packages, and all that they depend on.
function download(address, lock, names) {
  const wanted = new Set(names.map((name) => lock.packages[name]));
  for (const { depends } of wanted) {
    for (const name of depends) wanted.add(lock.packages[name.toLowerCase().replaceAll("_", "-")]);
  }
  const wheels = [...wanted].map(async ({ name, file_name, sha256 }) => {
    const digest = btoa(sha256.replace(/../g, (pair) => String.fromCharCode(parseInt(pair, 16))));
    const response = await get(address + file_name, { integrity: `sha256-${digest}` });
    return { name, content: await response.arrayBuffer() };
  });
  return Promise.all(wheels);
}

async function start(options) {
  const kit = await (await get(here("kit.json"), { cache: "no-cache" })).json();
  const address = here(kit.pyodide);
  const lock = await (await get(`${address}pyodide-lock.json`)).json();
  const makers = await import(`${address}pyodide.mjs`);
  const [pyodide, wheels, code] = await Promise.all([
    makers.loadPyodide({ ...options, indexURL: address, packages: [] }),
    download(address, lock, kit.packages),
    get(here(`kit/${kit.code}`)).then((response) => response.arrayBuffer()),
  ]);
  const folder = pyodide.runPython(`
    import functools, gc, os, site, warnings, zipimport
    gc.set_threshold(50_000)  # importing the libraries makes many objects, and little garbage
    zipimport._compile_source = functools.lru_cache(1)(zipimport._compile_source)  # it compiles each module twice
    warnings.filterwarnings("ignore", module="threadpoolctl")  # scikit-learn's helper calls Pyodide by an old name
    os.environ["PYTHONSTARTUP"] = "/tmp/startup.py"
    site.getsitepackages()[0]
  `);

  // Pyodide's loadPackage would link every compiled module at once, which takes seconds. Now each waits for its import.
  for (const { name, content } of wheels) {
    pyodide.unpackArchive(content, "wheel", { extractDir: folder });
    pyodide.loadedPackages[name] = "default channel";
  }
  pyodide.unpackArchive(code, "zip", { extractDir: folder });
  for (const [name, [digest, size]] of Object.entries(kit.files)) {
    if (!name.startsWith("helpers/")) addOnDemand(pyodide, `${folder}/biaslab/_kit/${name}`, here(`kit/${digest}`), size);
  }
  pyodide.runPython("import importlib; importlib.invalidate_caches()");
  const startup = pyodide.FS.readFile(`${folder}/biaslab/notebook/kernel_startup.py`, { encoding: "utf8" });
  pyodide.FS.writeFile("/tmp/startup.py", `${startup}get_ipython().Completer.use_jedi = False`); // see lite.py
  return pyodide;
}

export async function loadPyodide(options) {
  let files = 0;
  const downloads = new PerformanceObserver((entries) => {
    files += entries.getEntries().length;
    const loading = "Loading Python and its libraries: about 65 MB, the first time.";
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
