// The banner: the one thing that the operator most needs to know.

import { element, put } from "./dom.js";
import { labelKey } from "./keys.js";

const REMEDIES = { recover: "Recover", arm: "Arm", cancel: "Cancel", drive: "Take control" };
const touch = matchMedia("(pointer: coarse)");

// Returns the node's words for the deadman as this screen's own.
export function forScreen(text, { drives }) {
  if (!touch.matches) return text;
  const control = drives === "keys" ? "a stick" : "the button";
  return text.replace(/(et go of|old) Space/g, `$1 ${control}`);
}

// Returns the node's prompt, unless this page has something of its own to say.
export function promptFor({ role, prompt, gripper }, session, { live, reviewed }) {
  if (reviewed && prompt.tone !== "stop") return { tone: "warn", title: `Replay of ${reviewed}`, detail: "The views are not live. Close it to drive." };
  if (role !== "driver") {
    const who = role === "vacant" ? "No page is driving" : "Another page is driving";
    return { ...prompt, detail: `${who}; this one can watch and stop.`, action: "drive" };
  }
  if (live && gripper?.waits && prompt.tone !== "stop") {
    return { ...prompt, detail: `The gripper will ${gripper.closed ? "close" : "open"} as soon as the arm follows you. ${prompt.detail}` };
  }
  if (live) return prompt;
  if (!session.drives || prompt.tone === "stop" || prompt.tone === "moving") {
    return { ...prompt, detail: `${prompt.detail} Click this page, or it hears no keys.` };
  }
  return { tone: "warn", title: "Click here to drive", detail: "This page hears no keys while another window has the focus." };
}

export function showPrompt({ tone, title, detail = "", action = "" }, session, recording) {
  element("banner").dataset.tone = tone;
  put("title", forScreen(title, session ?? {}));
  put("detail", forScreen(detail, session ?? {}));
  put("phone-words", `${title}. ${recording ? "Recording. " : ""}${detail}`);
  const remedy = element("remedy");
  if (remedy.dataset.action === action) return;
  Object.assign(remedy, { hidden: !action, textContent: REMEDIES[action] ?? "" }).dataset.action = action;
  labelKey(remedy);
}
