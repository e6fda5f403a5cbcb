// Added to JupyterLite's page: a bar with "Download my notebook" and what is loading, and saving as the student types.

(async () => {
  const SAVE_EVERY = 1000; // milliseconds
  const KEPT = "Saved in this browser only, which may clear it. Download a copy whenever you stop.";
  const SETTING_UP = "Setting up the lab. This can take half a minute.";
  const NO_FILES =
    "Python cannot save files here, so pasted replies would be lost. Use an https address, and no private window.";

  if (location.protocol === "file:") {
    document.body.textContent = "To run a lab, this site must be on a web server. In its folder: python -m http.server";
    return;
  }
  const root = new URL(".", document.currentScript.src).href;
  const bar = document.getElementById("biaslab");
  const [button, progress, status] = bar.children;
  let python = {};
  let saveFault = "";
  new BroadcastChannel(root).onmessage = ({ data }) => (python = data);
  navigator.storage?.persist?.();

  while (!window.jupyterapp) await new Promise((resolve) => setTimeout(resolve, 100));
  const app = window.jupyterapp;
  await app.restored;
  const documents = () => [...app.shell.widgets("main")].filter((widget) => widget.context?.isReady);
  const notebooks = () => documents().filter((widget) => widget.context.path.endsWith(".ipynb"));
  const shown = () => notebooks().find((one) => one === app.shell.currentWidget) ?? notebooks().find((one) => one.isVisible);

  // Run All clears the outputs at once. Lab 2's set-up cell takes up the replies that only the saved outputs hold.
  function isSettingUp({ context }) {
    return [...(context.model.cells ?? [])].some((cell) => cell.id === "setup" && cell.executionState === "running");
  }

  const saving = new Set(); // a save may wait on a question, as when another tab has changed the file
  async function save(widget) {
    if (!widget.context.model.dirty || saving.has(widget) || isSettingUp(widget)) return;
    saving.add(widget);
    try {
      await widget.context.save();
      saveFault = "";
    } catch (error) {
      saveFault = `Not saved: download your notebook now. (${error.message})`;
      await new Promise((resolve) => setTimeout(resolve, 60 * SAVE_EVERY)); // or it would ask again at once
    }
    saving.delete(widget);
  }

  // JupyterLab's server tells a kernel the name of its notebook, and JupyterLite does not. `check_all` needs it.
  const named = new WeakSet();
  function nameNotebook({ context }) {
    const kernel = context.sessionContext.session?.kernel;
    if (!kernel || named.has(kernel)) return;
    named.add(kernel);
    const execute = kernel.requestExecute.bind(kernel);
    kernel.requestExecute = (content, dispose, metadata) =>
      execute(content, dispose, { ...metadata, notebook: `/drive/${context.path}` });
  }

  function draw() {
    const waiting = python.loading || (notebooks().some(isSettingUp) && SETTING_UP);
    const fault = saveFault || python.fault || (!navigator.serviceWorker && NO_FILES);
    const words = fault || waiting || KEPT;
    if (status.textContent !== words) status.textContent = words;
    bar.classList.toggle("fault", Boolean(fault));
    progress.hidden = Boolean(fault) || !waiting;
    progress.value = python.loading ? 0.1 + 0.6 * python.share : 0.8;
    button.disabled = !shown();
  }

  // From the page and not from the storage, so that it works when saving does not.
  button.onclick = () => {
    const { context } = shown();
    const file = new Blob([JSON.stringify(context.model.toJSON(), null, 1)], { type: "application/x-ipynb+json" });
    const link = { href: URL.createObjectURL(file), download: context.path.split("/").pop() };
    Object.assign(document.createElement("a"), link).click();
  };
  setInterval(() => documents().forEach(save), SAVE_EVERY);
  document.addEventListener("visibilitychange", () => documents().forEach(save));
  setInterval(() => {
    notebooks().forEach(nameNotebook);
    draw();
  }, 200);
})();
