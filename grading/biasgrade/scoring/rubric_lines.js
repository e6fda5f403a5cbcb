// In formgrader, a field for each line of a rubric. They fill in the mark, and the first line of the comment.
(function () {
  const LINES = /^Lines: ([\d. +]+)(\n|$)/;

  function type(field, value) {
    field.value = value;
    field.dispatchEvent(new Event("change", { bubbles: true }));
  }

  function connect(rubric) {
    const fields = [...rubric.querySelectorAll("input")];
    const comment = document.getElementById(`${rubric.dataset.question}-comment`);
    let saved = "";

    rubric.addEventListener("change", () => {
      if (!fields.every((field) => field.value !== "" && field.reportValidity())) return;
      const points = fields.map((field) => field.valueAsNumber);
      const total = points.reduce((sum, one) => sum + one);
      type(comment, `Lines: ${points.join(" + ")}\n${comment.value.replace(LINES, "")}`);
      type(document.getElementById(rubric.dataset.question), Number(total.toFixed(6)));
    });

    // formgrader fetches the comment after the page has loaded, and tells nobody.
    setInterval(() => {
      const lines = comment.value.match(LINES)?.[1] ?? "";
      if (lines === saved) return;
      saved = lines;
      fields.forEach((field, place) => (field.value = lines.split("+")[place]?.trim() ?? ""));
    }, 300);
  }

  document.addEventListener("DOMContentLoaded", () => document.querySelectorAll(".rubric").forEach(connect));
})();
