// Puts the page together.

import { showAttempts, showOffers } from "./attempts.js";
import { forScreen, promptFor, showPrompt } from "./banner.js";
import { Cameras } from "./cameras.js";
import { ask, element, notify, showDrawer } from "./dom.js";
import { Episodes } from "./episodes.js";
import { showGuide } from "./guide.js";
import { Input } from "./input.js";
import { labelKey } from "./keys.js";
import { Link } from "./link.js";
import { showGauges, showSession, showStatus } from "./panels.js";
import { Stage } from "./stage.js";
import { showStudy } from "./study.js";
import { showTraining } from "./training.js";
import { Immersion } from "./xr.js";

const MUTE_AFTER = 3000; // ms without a status, which comes at least twice a second

let session = null;
let status = null;
let liveFrame = null;
let heard = 0;
let outage = { tone: "idle", title: "Connecting" };

const link = new Link({
  async session(message) {
    if (session && session.id !== message.id) return link.startAfresh(); // Nothing of another session may stay.
    if (!session) guide(message.play);
    session = message;
    element("login").hidden = true;
    showSession(session);
    cameras.load(session.streams, stage.software ? 120 : 0);
    const problem = session.drives === "webxr" && (await immersion.offer());
    if (problem) notify(problem);
  },
  status(message) {
    showStatus(message, status);
    showTraining(message.training);
    if (session.play) showOffers(message);
    if (message.study) showStudy(message.study, message.role === "driver", send);
    if (message.moving) episodes.close(); // Another device drives, and must not do so by a replay.
    [status, heard] = [message, performance.now()];
    stage.setSeat(status.seat);
    showBanner();
  },
  scene: (message) => stage.load(message),
  frame(message) {
    liveFrame = message;
    if (!episodes.reviewed) showFrame(message);
  },
  attempts: showAttempts,
  episodes: (message) => episodes.list(message.episodes),
  review: (message) => episodes.show(message),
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

const send = (message) => link.send(message);
const input = new Input(send, act);
const stage = new Stage(input, () => send({ type: "frame" }));
const cameras = new Cameras((name) => send({ type: "picture", name }));
const episodes = new Episodes(send, (frame) => showFrame(frame ?? liveFrame));
const immersion = new Immersion(input, stage, act);

function act(name) {
  if (name === "framing") stage.reframe();
  else if (name === "drive") send({ type: "drive" });
  else send({ type: "action", name });
}

function guide(on) {
  element("guide").hidden = !on;
  element("guiding").ariaPressed = on;
}

function showFrame(frame) {
  if (!frame || !stage.scene) return;
  stage.show(frame);
  showGauges(frame, session, stage.scene);
  showGuide(stage, status, forScreen("Hold Space", session));
}

function showBanner() {
  const current = Boolean(status) && performance.now() - heard <= MUTE_AFTER;
  input.setDriving(current && status.role === "driver");
  const stalled = { tone: "stop", title: "No news", detail: "The connection has stalled, so what you see is old." };
  const prompt = current ? promptFor(status, session, { live: input.live, reviewed: episodes.reviewed }) : status ? stalled : outage;
  document.body.dataset.linked = current;
  Object.assign(immersion, { tone: prompt.tone, recording: Boolean(status?.episode) });
  showPrompt(prompt, session, immersion.recording);
  if (current) showGuide(stage, status, forScreen("Hold Space", session));
}

for (const button of document.querySelectorAll("[data-action]")) labelKey(button);
// Stop acts as the pointer comes down. A click gives up the focus, so that Enter is never a click.
addEventListener("pointerdown", ({ target }) => target.closest("[data-action=stop]") && act("stop"));
addEventListener("click", ({ target, detail }) => {
  const control = target.closest("button, a");
  const action = control?.dataset.action;
  if (action && !(action === "stop" && detail)) act(action);
  if (detail) control?.blur();
});
element("framing").onclick = () => stage.reframe();
element("guiding").onclick = () => guide(element("guide").hidden);
element("menu").onclick = () => {
  episodes.close();
  showDrawer(document.body.dataset.drawer !== "true");
};
matchMedia("(max-width: 900px), (max-height: 520px)").onchange = () => showDrawer(false);
element("gain").onchange = ({ target }) => {
  send({ type: "gain", value: Number(target.value) });
  target.blur();
};
element("operator").onclick = () => ask("who", status.operator, (name) => send({ type: "operator", name }));
element("login").onsubmit = (event) => {
  event.preventDefault();
  link.connect(element("token").value.trim());
  element("token").value = "";
};
setInterval(showBanner, 250);
showBanner();
link.begin();
