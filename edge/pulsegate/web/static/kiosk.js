// The keypad, and clearing an ID or a PIN that was typed and left.

const FORGET_MS = 15000;
const fields = () => [...document.querySelectorAll("#badge, #pin")];
let forgetting;
let active = "badge";

function forget() {
  for (const field of fields()) field.value = "";
  active = "badge";
}

function forgetLater() {
  clearTimeout(forgetting);
  forgetting = setTimeout(forget, FORGET_MS);
}

document.addEventListener("input", forgetLater);
document.addEventListener("focusin", ({ target }) => {
  if (fields().includes(target)) active = target.id;
});
document.addEventListener("click", ({ target }) => {
  const key = target.dataset.key;
  if (key === undefined) return;
  const field = document.getElementById(active);
  field.value = key ? field.value + key : field.value.slice(0, -1);
  forgetLater();
});
