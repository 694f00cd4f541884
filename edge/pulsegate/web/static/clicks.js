// Keeps a click from doing what it was not aimed at. A button ignores the pointer for a moment
// when it has just appeared or moved: see "settling" in pages.css.

const PASSING_MS = 6000;
const buttons = () => [...document.querySelectorAll("main button")];
let before = new Set();

function place(button) {
  const { x, y } = button.getBoundingClientRect();
  return [button.id, button.textContent, Math.round(x), Math.round(y)].join();
}

function notePlaces() {
  before = new Set(buttons().map(place));
}

function settleThoseThatMoved() {
  for (const button of buttons()) {
    if (!before.has(place(button))) button.classList.add("settling");
  }
}

document.addEventListener("redrawing", notePlaces);
document.addEventListener("redrawn", settleThoseThatMoved);
document.addEventListener("animationend", ({ target }) => target.classList.remove("settling"));

// A button with data-confirm asks first.
document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// On a page that shows how things are now, news of what was done must not outlast its truth.
setTimeout(() => {
  notePlaces();
  for (const note of document.querySelectorAll(".current #notes .good")) note.remove();
  settleThoseThatMoved();
}, PASSING_MS);
