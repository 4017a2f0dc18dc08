// What each key does, and how it is shown. Keys go by their place on the keyboard, whatever its layout.

import { make, put } from "./dom.js";

// An arrow swings the tip its way.
export const HELD_KEYS = {
  Space: { deadman: 1 }, KeyG: { gripper: 1 }, ShiftLeft: { fine: 1 }, ShiftRight: { fine: 1 },
  KeyW: { forward: 1 }, KeyS: { forward: -1 }, KeyA: { left: 1 }, KeyD: { left: -1 },
  KeyE: { up: 1 }, KeyQ: { up: -1 }, Comma: { yaw: 1 }, Period: { yaw: -1 },
  ArrowLeft: { roll: 1 }, ArrowRight: { roll: -1 }, ArrowUp: { pitch: -1 }, ArrowDown: { pitch: 1 },
};
export const ACTION_KEYS = {
  Escape: "stop", Enter: "success_next", Backspace: "failure_next", KeyB: "start", KeyY: "success",
  KeyN: "failure", Delete: "discard", KeyU: "undo", KeyH: "home", KeyR: "recover", KeyC: "copilot",
  Minus: "gain_down", Equal: "gain_up", KeyV: "framing", NumpadEnter: "success_next",
};
const NAMES = {
  Escape: "Esc", Delete: "Del", Comma: ",", Period: ".",
  ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓",
};

// The letters are those of the user's own layout, where the browser tells them.
let layout = new Map();
navigator.keyboard?.getLayoutMap().then((map) => {
  layout = map;
  for (const key of document.querySelectorAll("kbd[data-code]")) put(key, map.get(key.dataset.code)?.toUpperCase() ?? key.textContent);
}, () => {});

export function keyCap(code) {
  const cap = make("kbd", layout.get(code)?.toUpperCase() ?? NAMES[code] ?? code.replace("Key", ""));
  cap.dataset.code = code;
  return cap;
}

export const keyFor = (name, sign) => Object.keys(HELD_KEYS).find((code) => HELD_KEYS[code][name] === sign);

export function labelKey(button) {
  const code = Object.keys(ACTION_KEYS).find((key) => ACTION_KEYS[key] === button.dataset.action);
  if (code) button.append(keyCap(code));
}
