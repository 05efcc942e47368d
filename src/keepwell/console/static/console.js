// Conveniences only: every page works without them.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const rows = all("[data-row]");
const currentRow = () => document.activeElement.closest("[data-row]");

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not([type=checkbox]), textarea, select");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { j: 1, k: -1 }[event.key];
  if (step) return rows[Math.max(rows.indexOf(currentRow()) + step, 0)]?.focus();
  if (event.key === "/") {
    const search = document.querySelector("input[type=search]");
    if (search) event.preventDefault();
    search?.focus();
    return search?.select();
  }
  // A key that is held down must not go on to decide on rows that nobody has read.
  if (event.repeat) return;
  const within = event.key === "u" ? document.getElementById("notice") : currentRow();
  if (within) all("[data-key]", within).find((one) => one.dataset.key === event.key)?.click();
});

// A filter chosen by pointer applies at once. Arrow keys change a menu at each step, so they wait.
for (const menu of all(".filters select")) {
  let byPointer = false;
  menu.addEventListener("pointerdown", () => (byPointer = true));
  menu.addEventListener("keydown", () => (byPointer = false));
  menu.addEventListener("change", () => byPointer && menu.form.requestSubmit());
}
for (const box of all("[data-submits]")) {
  box.addEventListener("change", () => box.form.requestSubmit());
}

for (const master of all("[data-select-all]")) {
  const boxes = all("input[name=selected]", master.form);
  master.closest("label").hidden = false;
  master.form.addEventListener("change", (event) => {
    if (event.target === master) boxes.forEach((box) => (box.checked = master.checked));
    master.checked = boxes.every((box) => box.checked);
    master.indeterminate = !master.checked && boxes.some((box) => box.checked);
  });
}

// When a form comes back to its page, the place is kept and the notice floats into view.
const here = location.pathname + location.search;
document.addEventListener("submit", (event) => {
  const isUndo = event.submitter?.closest("#notice") && place?.here === here;
  const row = isUndo ? place.row : rows.indexOf(event.submitter?.closest("[data-row]"));
  const kind = isUndo ? place.kind : rows[row]?.tagName;
  sessionStorage.setItem("place", JSON.stringify({ here, row, kind, top: scrollY }));
});
const place = JSON.parse(sessionStorage.getItem("place"));
const notice = document.getElementById("notice");
sessionStorage.removeItem("place");
if (notice && place?.here === here) {
  notice.classList.toggle("floating", place.top > 0);
  scrollTo(0, place.top);
  // The next row has moved up. In another list the same key would mean something else.
  if (place.kind && rows[place.row]?.tagName === place.kind) rows[place.row].focus();
}

// A page that answers a form is not sent again, so Back leads past it to its address.
if (document.querySelector("[data-answers-form]")) history.replaceState(null, "", location.href);

const selectionBar = document.getElementById("selection");
if (selectionBar) {
  document.addEventListener("selectionchange", () => {
    const selection = getSelection();
    const turn = selection.anchorNode?.parentElement?.closest("[data-turn]");
    if (selectionBar.contains(document.activeElement)) return;
    const text = turn ? selection.toString().trim() : "";
    selectionBar.hidden = !text;
    const fields = selectionBar.querySelector("form").elements;
    fields.text.value = text.replace(/\s+/g, " ");
    fields.turn.value = turn?.dataset.turn ?? "";
  });
}
