"use strict";
const words = document.getElementById("words");
words.hidden = false;
words.addEventListener("input", () => {
  const wanted = words.value.toLowerCase().split(/\s+/);
  for (const row of document.querySelectorAll(".row")) {
    const text = `${row.cells[0].textContent} ${row.cells[0].title}`.toLowerCase();
    row.hidden = !wanted.every((word) => text.includes(word));
  }
});
