// Puts the page together, and keeps its banner.

import { Cameras } from "./cameras.js";
import { ACTION_KEYS, Input } from "./input.js";
import { Link } from "./link.js";
import { element, make, notify, put, showGauges, showSession, showStatus } from "./panels.js";
import { Stage } from "./stage.js";
import { showStudy } from "./study.js";
import { Immersion } from "./xr.js";

const REMEDIES = { recover: "Recover", arm: "Arm", cancel: "Cancel", drive: "Take control" };
const KEY_NAMES = { Escape: "Esc", Delete: "Del" };
const MUTE_AFTER = 3000; // ms without a status, which comes at least twice a second

let session = null;
let status = null;
let heard = 0;
let outage = { tone: "idle", title: "Connecting" };

const link = new Link({
  async session(message) {
    session = message;
    element("login").hidden = true;
    showSession(session);
    cameras.load(session.streams, stage.software ? 120 : 0);
    const problem = session.drives === "webxr" && (await immersion.offer());
    if (problem) notify(problem);
  },
  status(message) {
    showStatus(message, status);
    if (message.study) showStudy(message.study, message.role === "driver", (form) => link.send(form));
    [status, heard] = [message, performance.now()];
    stage.setSeat(status.seat);
    showBanner();
  },
  scene: (message) => stage.load(message),
  frame(message) {
    stage.show(message);
    showGauges(message, session);
  },
  picture: (about, jpeg) => cameras.show(about, jpeg),
  lost() {
    status = null;
    outage = { tone: "stop", title: "Not connected", detail: "This page cannot move or stop the arm. It keeps trying; a new session has a new link." };
    showBanner();
  },
  refused(hadToken) {
    const detail = "Open the link that the terminal shows, or type what follows its #.";
    outage = { tone: "warn", title: hadToken ? "Wrong token" : "Token needed", detail };
    element("login").hidden = false;
    showBanner();
  },
});

function act(name) {
  if (name === "framing") stage.reframe();
  else if (name === "drive") link.send({ type: "drive" });
  else link.send({ type: "action", name });
}

const input = new Input((message) => link.send(message), act);
const stage = new Stage(input, () => link.send({ type: "frame" }));
const cameras = new Cameras((name) => link.send({ type: "picture", name }));
const immersion = new Immersion(input, stage, act);

function prompt() {
  if (!status) return outage;
  if (performance.now() - heard > MUTE_AFTER) return { tone: "stop", title: "No news", detail: "The connection has stalled, so what you see is old." };
  const { role, prompt } = status;
  if (role !== "driver") {
    const who = role === "vacant" ? "No page is driving" : "Another page is driving";
    return { ...prompt, detail: `${who}; this one can watch and stop.`, action: "drive" };
  }
  if (input.live) return prompt;
  if (!session.drives || prompt.tone === "stop" || prompt.tone === "moving") {
    return { ...prompt, detail: `${prompt.detail} Click this page, or it hears no keys.` };
  }
  return { tone: "warn", title: "Click here to drive", detail: "This page hears no keys while another window has the focus." };
}

function showBanner() {
  const current = Boolean(status) && performance.now() - heard <= MUTE_AFTER;
  input.setDriving(current && status.role === "driver");
  const { tone, title, detail = "", action = "" } = prompt();
  document.body.dataset.linked = current;
  element("banner").dataset.tone = immersion.tone = tone;
  immersion.recording = Boolean(status?.episode);
  put("title", title);
  put("detail", detail);
  put("phone-words", `${title}. ${status?.episode ? "Recording. " : ""}${detail}`);
  const remedy = element("remedy");
  if (remedy.dataset.action !== action) {
    Object.assign(remedy, { hidden: !action, textContent: REMEDIES[action] ?? "" }).dataset.action = action;
    labelKey(remedy);
  }
}

// Keys are shown with the letters of the user's own layout, where the browser tells them.
let layout = new Map();
function labelKey(button) {
  const code = Object.keys(ACTION_KEYS).find((key) => ACTION_KEYS[key] === button.dataset.action);
  if (!code) return;
  const name = layout.get(code)?.toUpperCase() ?? KEY_NAMES[code] ?? code.replace("Key", "");
  button.appendChild(make("kbd", name)).dataset.code = code;
}
navigator.keyboard?.getLayoutMap().then((map) => {
  layout = map;
  for (const key of document.querySelectorAll("kbd[data-code]")) put(key, map.get(key.dataset.code)?.toUpperCase() ?? key.textContent);
}, () => {});

for (const button of document.querySelectorAll("[data-action]")) labelKey(button);
// Stop acts as the pointer comes down. A click gives up the focus, so that Enter is never a click.
addEventListener("pointerdown", ({ target }) => target.closest("[data-action=stop]") && act("stop"));
addEventListener("click", ({ target, detail }) => {
  const button = target.closest("button");
  const action = button?.dataset.action;
  if (action && !(action === "stop" && detail)) act(action);
  if (detail) button?.blur();
});
element("framing").onclick = () => stage.reframe();
element("gain").onchange = ({ target }) => {
  link.send({ type: "gain", value: Number(target.value) });
  target.blur();
};
element("operator").onchange = ({ target }) => link.send({ type: "operator", name: target.value });
element("who").onsubmit = (event) => {
  event.preventDefault();
  element("operator").blur();
};
element("login").onsubmit = (event) => {
  event.preventDefault();
  link.connect(element("token").value.trim());
  element("token").value = "";
};
setInterval(showBanner, 250);
showBanner();
link.begin();
