// Sphinx's search links to the top of a page, and a lab is long. This takes the reader on to the best passage,
// and quotes it under the result.

const PASSAGES = "article :is(h1, h2, h3, p, dt, pre, th, td, summary)"; // as in website.py
const SHORTEST_STEM = 3;
const EXCERPT = 240; // letters
const PASSAGES_FILE = new URL("passages.js", document.currentScript.src);

function wordsOf(text) {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

// The search finds "calibrated" for "calibration", so a word counts for as much of its start as the passage has.
function score(passage, words) {
  const text = ` ${wordsOf(passage).join(" ")} `;
  let points = text.includes(` ${words.join(" ")}`) ? 1 : 0;
  for (const word of words) {
    let length = word.length;
    while (length && !text.includes(` ${word.slice(0, length)}`)) length--;
    if (length >= Math.min(SHORTEST_STEM, word.length)) points += length;
  }
  return points;
}

function landOn(query) {
  const passages = [...document.querySelectorAll(PASSAGES)];
  const scores = passages.map((passage) => score(passage.textContent, wordsOf(query)));
  const most = Math.max(...scores);
  if (!most) return;
  const best = passages[scores.indexOf(most)];
  for (const fold of document.querySelectorAll("details")) {
    if (fold.contains(best)) fold.open = true;
  }
  best.classList.add("landed");
  best.scrollIntoView({ block: "center", behavior: "instant" });
}

// The best passage of a page, or the first under a heading, cut to the part with the query's longest word.
function excerpt(link, query) {
  const page = window.passages[decodeURIComponent(link.pathname.split("/").pop())] ?? [];
  const section = decodeURIComponent(link.hash.slice(1));
  const texts = page.filter(([id]) => !section || id === section).map(([, text]) => text);
  const scores = texts.map((text) => score(text, wordsOf(query)));
  const best = (section ? texts[1] : texts[scores.indexOf(Math.max(...scores))]) ?? "";
  const [longest = ""] = wordsOf(query).sort((one, other) => other.length - one.length);
  const start = best.length > EXCERPT ? Math.max(best.toLowerCase().indexOf(longest.slice(0, 5)) - EXCERPT / 2, 0) : 0;
  return (start ? "…" : "") + best.slice(start, start + EXCERPT) + (best.length > start + EXCERPT ? "…" : "");
}

// Results come in one by one. One that names a heading lands there already.
function passOn(query, results) {
  function complete() {
    for (const link of results.querySelectorAll("li:not(:has(.context)) > a")) {
      if (!link.hash) link.search = new URLSearchParams({ match: query });
      if (!window.passages) continue;
      const quote = Object.assign(document.createElement("p"), { className: "context" });
      link.parentNode.appendChild(quote).textContent = excerpt(link, query);
    }
  }
  new MutationObserver(complete).observe(results, { childList: true, subtree: true });
  // A page that is opened as a file may load a script, but may not fetch the other pages, as Sphinx would.
  document.head.append(Object.assign(document.createElement("script"), { src: PASSAGES_FILE, onload: complete }));
}

const asked = new URLSearchParams(location.search);
if (asked.has("q")) passOn(asked.get("q"), document.getElementById("search-results"));
if (asked.has("match") && !location.hash) addEventListener("load", () => landOn(asked.get("match")));
