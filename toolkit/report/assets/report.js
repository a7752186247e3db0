const byId = (id) => document.getElementById(id);
const rows = [...document.querySelectorAll("tr[data-in]")];
const PAGE = 25;
let limit = PAGE;

function show() {
  const [cell, outcome, words] = ["cell", "outcome", "search"].map((id) => byId(id).value);
  let found = 0;
  for (const row of rows) {
    const fits =
      (!cell || row.dataset.in === cell) &&
      (!outcome || row.dataset.outcome === outcome) &&
      (!words || row.textContent.toLowerCase().includes(words.toLowerCase()));
    row.hidden = !fits || ++found > limit;
  }
  byId("count").textContent = `Showing ${Math.min(found, limit)} of ${found}`;
  byId("more").hidden = found <= limit;
}

function refilter() {
  limit = PAGE;
  show();
}

if (rows.length) {
  for (const id of ["cell", "outcome", "search"]) byId(id).addEventListener("input", refilter);
  byId("more").addEventListener("click", () => {
    limit *= 4;
    show();
  });
  for (const cell of document.querySelectorAll("[data-cell]")) {
    cell.addEventListener("keydown", (event) => event.key === "Enter" && cell.click());
    cell.addEventListener("click", () => {
      byId("cell").value = cell.dataset.cell;
      byId("outcome").value = byId("search").value = "";
      refilter();
      byId("misses").scrollIntoView();
    });
  }
  show();
}
