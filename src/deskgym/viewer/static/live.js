// A running desktop, through noVNC.

import RFB from "../novnc/core/rfb.js";
import keysyms from "../novnc/core/input/keysymdef.js";
import { token } from "./page.js";

// X has older codes for many characters. The server knows only Unicode's.
keysyms.lookup = (code) => (code < 0x100 ? code : 0x01000000 | code);

const desktop = document.querySelector("#desktop");
const status = document.querySelector("#connection");
const button = document.querySelector("#take-over");
let link;

async function connect(control) {
  if (control && !(await fetch("control", { method: "POST", headers: { Authorization: `Bearer ${token()}` } })).ok) {
    status.textContent = "Taking over needs the token: open the address that deskgym printed.";
    return;
  }
  const query = new URLSearchParams({ desktop: desktop.dataset.id, ...(control && { control: token() }) });
  const earlier = link;
  const mine = (link = new RFB(desktop, new URL(`vnc?${query}`, location.href).href.replace(/^http/, "ws")));
  earlier?.disconnect();
  Object.assign(mine, { viewOnly: !control, scaleViewport: true });
  mine.addEventListener("connect", () => {
    status.textContent = control ? "You have mouse and keyboard" : "View only";
    if (button) Object.assign(button, { textContent: control ? "Hand back" : "Take over", disabled: false });
    if (control) mine.focus();
  });
  mine.addEventListener("disconnect", () => {
    if (mine === link) status.textContent = "Disconnected";
  });
}

button?.addEventListener("click", () => connect(link.viewOnly));
document.querySelector("#full-screen").addEventListener("click", async () => {
  await desktop.requestFullscreen();
  link.focus();
  await navigator.keyboard?.lock();
});
connect("control" in desktop.dataset);
