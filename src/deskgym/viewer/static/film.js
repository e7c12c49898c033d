// Stepping through episodes. The address always names what is shown.

import { parsed } from "./page.js";

const players = [...document.querySelectorAll(".player")].filter((player) => player.querySelector(".strip"));
const frames = (player) => player.querySelectorAll(".strip a");
const number = (player) => Number(player.dataset.number);

function remember(name, value) {
  const query = new URLSearchParams(location.search);
  query.set(name, value);
  history.replaceState(null, "", `?${query}`);
}

function point(player) {
  const all = frames(player);
  const strip = player.querySelector(".strip");
  const current = all[number(player) - 1];
  strip.querySelector("[aria-current]")?.removeAttribute("aria-current");
  current.setAttribute("aria-current", "step");
  strip.scrollLeft = current.parentElement.offsetLeft - strip.clientWidth / 2 + 62;
  player.querySelector(".now").setAttribute("x", `${(100 * (number(player) - 1)) / all.length}%`);
}

// One request at a time, so that a held key skips frames and does not queue them.
async function load(player) {
  if (player.ariaBusy) return;
  player.ariaBusy = "true";
  try {
    for (let query; query !== location.search; ) {
      query = location.search;
      const page = parsed(await (await fetch(`frame${query}&side=${player.dataset.side}`)).text());
      const picture = page.querySelector("image")?.getAttribute("href");
      // With the picture at hand, the swap does not flash. A damaged one shows the frame's own notice.
      if (picture) await Promise.allSettled([Object.assign(new Image(), { src: picture }).decode()]);
      for (const part of page.querySelectorAll("[data-part]")) {
        player.querySelector(`[data-part=${part.dataset.part}]`).replaceWith(part);
      }
    }
  } finally {
    player.ariaBusy = null;
  }
}

function go(player, wanted) {
  player.dataset.number = Math.min(Math.max(1, wanted), frames(player).length);
  remember(`step${player.dataset.side}`, number(player));
  point(player);
  load(player);
}

const STEPS = { ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity };
addEventListener("keydown", (event) => {
  if (!(event.key in STEPS) || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  for (const player of event.shiftKey ? players.slice(-1) : players) go(player, number(player) + STEPS[event.key]);
});

for (const player of players) {
  point(player);
  player.addEventListener("refreshed", () => point(player));
  player.addEventListener("click", (event) => {
    const control = event.target.closest("[data-step], [data-by], .timeline");
    if (!control || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const { step, by } = control.dataset;
    const box = control.getBoundingClientRect();
    const under = Math.ceil(((event.clientX - box.left) / box.width) * frames(player).length);
    go(player, step ? Number(step) : by ? number(player) + Number(by) : under);
  });
  player.addEventListener("mouseover", (event) => {
    const box = (event.target.closest("[data-box]")?.dataset.box ?? "0 0 0 0").split(" ");
    ["x", "y", "width", "height"].forEach((name, at) => player.querySelector(".pointed").setAttribute(name, box[at]));
  });
}

for (const link of document.querySelectorAll("[data-opens]")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const tab = link.dataset.opens;
    remember("tab", tab);
    link.parentElement.querySelector("[aria-current]")?.removeAttribute("aria-current");
    link.setAttribute("aria-current", "true");
    for (const panel of document.querySelectorAll("[data-tab]")) panel.hidden = panel.dataset.tab !== tab;
    players.forEach(load);
  });
}
