// What every page does: it stays fresh, and sends its forms with the token that the entrance has kept.

const FRESH_MS = 1500;

export const token = () => localStorage.getItem("token") ?? "";
export const parsed = (html) => new DOMParser().parseFromString(html, "text/html");

const shown = new Map([...document.querySelectorAll("[data-fresh]")].map((part) => [part.id, part.innerHTML]));
let asked = 0;

// Parts marked data-fresh follow the server. A change of data-stage makes it another page.
async function refresh() {
  const mine = ++asked;
  const reply = await fetch(location.href).catch(() => null);
  document.querySelector("#offline").hidden = Boolean(reply) && reply.status !== 403;
  const page = reply?.ok && parsed(await reply.text());
  if (!page || mine !== asked) return;
  for (const part of document.querySelectorAll("[data-fresh]")) {
    const next = page.getElementById(part.id);
    if (next?.dataset.stage !== part.dataset.stage) return location.reload();
    if (!next || shown.get(part.id) === next.innerHTML) continue;
    shown.set(part.id, next.innerHTML);
    const ticked = [...part.querySelectorAll("input:checked")].map((box) => box.id);
    part.replaceChildren(...next.childNodes);
    for (const box of part.querySelectorAll("input")) box.checked = ticked.includes(box.id);
    part.dispatchEvent(new Event("refreshed", { bubbles: true }));
  }
}

async function stayFresh() {
  try {
    if (!document.hidden) await refresh();
  } finally {
    setTimeout(stayFresh, FRESH_MS);
  }
}
if (shown.size) setTimeout(stayFresh, FRESH_MS);

for (const form of document.querySelectorAll("[data-filter]")) {
  let typing;
  form.addEventListener("input", () => {
    const query = new URLSearchParams(location.search);
    for (const field of form.querySelectorAll("select, [type=search]")) {
      field.value ? query.set(field.name, field.value) : query.delete(field.name);
    }
    query.delete("page");
    history.replaceState(null, "", `?${query}`);
    clearTimeout(typing);
    typing = setTimeout(refresh, 150);
  });
}

for (const form of document.querySelectorAll("form[method=post]")) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    const button = event.submitter;
    const body = new URLSearchParams(new FormData(form));
    if (button?.name) body.set(button.name, button.value);
    form.ariaBusy = "true";
    const action = button?.getAttribute("formaction") ?? form.getAttribute("action");
    const reply = await fetch(action, { method: "POST", body, headers: { Authorization: `Bearer ${token()}` } })
      .catch(() => new Response("The viewer has stopped.", { status: 503 }));
    if (reply.ok) form.reset();
    const output = form.querySelector("output");
    output.textContent = await reply.text();
    output.className = reply.ok ? "" : "bad";
    form.ariaBusy = null;
    if (reply.ok) form.dataset.then === "reload" ? location.reload() : refresh();
  });
}
