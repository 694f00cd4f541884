// Keeps each element with an id and data-live as the server would draw it now.
// The attribute's value is the milliseconds between refreshes.

const live = () => [...document.querySelectorAll("[data-live]")];
const drawn = new Map(live().map((element) => [element.id, element.innerHTML]));

function redraw(page) {
  for (const element of live()) {
    const fresh = page.getElementById(element.id);
    if (!fresh || fresh.innerHTML === drawn.get(element.id)) continue;
    drawn.set(element.id, fresh.innerHTML);
    const focused = element.contains(document.activeElement) && document.activeElement.id;
    element.replaceChildren(...fresh.childNodes);
    (document.getElementById(focused) ?? element.querySelector("[autofocus]"))?.focus();
  }
  // A controller that has restarted gives new tokens.
  const token = page.querySelector("[name=csrf_token]")?.value;
  for (const field of token ? document.querySelectorAll("[name=csrf_token]") : []) field.value = token;
}

async function refresh() {
  try {
    const options = { headers: { "X-Refresh": "1" }, signal: AbortSignal.timeout(4000) };
    const response = await fetch(location.href, options);
    if (response.status === 401 || response.status === 404) return location.reload();
    if (!response.ok) throw new Error(response.statusText);
    redraw(new DOMParser().parseFromString(await response.text(), "text/html"));
    document.body.classList.remove("offline");
  } catch {
    document.body.classList.add("offline");
  }
  schedule();
}

function schedule() {
  const waits = live().map((element) => Number(element.dataset.live));
  if (waits.length) setTimeout(refresh, Math.min(...waits));
}

schedule();
