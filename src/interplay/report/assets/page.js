// Sorting and finding in the leaderboard. Without this script the table is still whole.
"use strict";
const board = document.getElementById("board");
if (board) {
  const headings = [...board.tHead.rows[0].cells];
  const collator = new Intl.Collator(undefined, { numeric: true });
  // Groups that never met have no common scale, so each is sorted apart.
  const groups = [...board.tBodies].map((body) => [body, [...body.querySelectorAll("tr:not(.group)")]]);
  const compare = (a, b) =>
    "key" in a.dataset ? a.dataset.key - b.dataset.key : collator.compare(a.textContent, b.textContent);

  headings.forEach((heading, column) => {
    heading.querySelector("button").addEventListener("click", () => {
      // Keys run from best to worst, which is the direction of the first click.
      const first = heading.dataset.first;
      const reversed = heading.getAttribute("aria-sort") === first;
      const other = first === "ascending" ? "descending" : "ascending";
      for (const each of headings) each.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", reversed ? other : first);
      for (const [body, rows] of groups) {
        const sorted = [...rows].sort((a, b) => compare(a.cells[column], b.cells[column]));
        body.append(...(reversed ? sorted.reverse() : sorted));
      }
    });
  });

  const find = document.getElementById("find");
  const rows = groups.flatMap(([, members]) => members);
  find.hidden = rows.length <= 10;
  find.addEventListener("input", () => {
    const wanted = find.value.trim().toLowerCase();
    for (const row of rows) row.hidden = !row.cells[1].textContent.toLowerCase().includes(wanted);
    const shown = rows.filter((row) => !row.hidden).length;
    document.getElementById("status").textContent = wanted ? `${shown} of ${rows.length} agents` : "";
  });
}
