// The keypad, and clearing an ID that was typed and left.

const FORGET_MS = 15000;
const badge = () => document.getElementById("badge");
let forgetting;

function forgetLater() {
  clearTimeout(forgetting);
  forgetting = setTimeout(() => badge() && (badge().value = ""), FORGET_MS);
}

document.addEventListener("input", forgetLater);
document.addEventListener("click", ({ target }) => {
  const key = target.dataset.key;
  if (key === undefined) return;
  badge().value = key ? badge().value + key : badge().value.slice(0, -1);
  forgetLater();
});
