// Keys, mouse and touch as one joystick. It is sent only while this page drives and has the focus.

import { covered } from "./dom.js";
import { ACTION_KEYS, HELD_KEYS } from "./keys.js";

const PERIOD = 16; // ms
const AXES = ["forward", "left", "up", "roll", "pitch", "yaw"];
const BUTTONS = ["deadman", "gripper", "fine"];
const FULL_DRAG = 120; // pixels

const clamp = (value) => Math.max(-1, Math.min(1, value));
const gentle = (value) => clamp(value) * Math.abs(clamp(value));

export class Input {
  constructor(send, act) {
    this.send = send;
    this.held = new Map(); // by key or pointer: what it adds to the axes and buttons
    this.driving = this.immersed = this.latched = this.sent = false;
    this.focused = document.hasFocus();
    addEventListener("keydown", (event) => this.keyDown(event, act));
    addEventListener("keyup", (event) => {
      if (event.code === "Space" && !typing(event) && !covered()) event.preventDefault();
      this.set(event.code, null);
    });
    addEventListener("focus", () => (this.focused = true));
    addEventListener("blur", () => {
      this.focused = false;
      this.drop();
    });
    // After each of these, the release of a key may never be heard.
    document.addEventListener("visibilitychange", () => this.drop());
    addEventListener("focusin", (event) => typing(event) && this.drop());
    addEventListener("contextmenu", (event) => {
      if (event.pointerType === "touch") event.preventDefault();
      else this.drop();
    });
    setInterval(() => this.immersed || this.tell(), PERIOD);
    this.watchTouch();
  }

  get live() {
    return this.driving && (this.immersed || (this.focused && document.hasFocus() && !document.hidden));
  }

  get deadman() {
    return this.sum("deadman") > 0;
  }

  setDriving(driving) {
    if (driving !== this.driving) this.held.clear();
    this.driving = driving;
  }

  keyDown(event, act) {
    const { code } = event;
    if (code === "Escape") return event.repeat || act("stop");
    if (event.ctrlKey || event.metaKey || event.altKey) return this.drop();
    if (covered() && ACTION_KEYS[code] !== "recover") return;
    if (typing(event) || (code === "Enter" && event.target.matches?.("button"))) return;
    if (!(code in HELD_KEYS || code in ACTION_KEYS)) return;
    event.preventDefault();
    if (event.repeat) return; // A key that was down before the focus came has not been pressed.
    if (code in HELD_KEYS) this.set(code, HELD_KEYS[code]);
    else act(ACTION_KEYS[code]);
  }

  set(source, values) {
    if (values && this.live && !covered()) this.held.set(source, values);
    else if (!this.held.delete(source)) return;
    if (!this.immersed) this.tell();
  }

  drop() {
    this.held.clear();
    if (this.sent) this.transmit();
    this.sent = false;
  }

  sum(name) {
    let total = 0;
    for (const values of this.held.values()) total += values[name] ?? 0;
    return total;
  }

  tell(pose) {
    if (!this.live) return this.drop();
    if (covered()) this.held.clear();
    this.transmit(pose);
    this.sent = true;
  }

  transmit(pose) {
    const axes = AXES.map((name) => (this.deadman ? clamp(this.sum(name)) : 0));
    const buttons = BUTTONS.map((name) => Number(this.sum(name) > 0 || (name === "fine" && this.latched)));
    this.send({ type: "input", time: performance.now() / 1000, axes, buttons, pose });
  }

  // While a pointer is down on `element`, `values(leftwards, upwards)` is held: each is -1 to 1.
  grab(element, event, values, reach = FULL_DRAG, done = () => {}) {
    const source = `pointer ${event.pointerId}`;
    const ending = new AbortController();
    const mine = (act) => (later) => later.pointerId === event.pointerId && act(later);
    element.setPointerCapture(event.pointerId);
    this.set(source, values(0, 0));
    element.addEventListener("pointermove", mine(({ clientX, clientY }) => {
      const [leftwards, upwards] = [event.clientX - clientX, event.clientY - clientY];
      if (this.held.has(source)) this.held.set(source, values(gentle(leftwards / reach), gentle(upwards / reach)));
    }), { signal: ending.signal });
    for (const kind of ["pointerup", "pointercancel", "lostpointercapture"]) {
      element.addEventListener(kind, mine(() => {
        ending.abort();
        this.set(source, null);
        done();
      }), { signal: ending.signal });
    }
  }

  watchTouch() {
    for (const button of document.querySelectorAll("[data-button]")) {
      button.onpointerdown = (event) => this.grab(button, event, () => ({ [button.dataset.button]: 1 }));
    }
    for (const stick of document.querySelectorAll(".stick")) {
      const [sideways, upwards] = stick.dataset.axes.split(",");
      const knob = stick.querySelector("i").style;
      const values = (x, y) => {
        knob.translate = `${-35 * x}px ${-35 * y}px`;
        return { deadman: 1, [sideways]: x, [upwards]: upwards === "pitch" ? -y : y };
      };
      stick.onpointerdown = (event) => this.grab(stick, event, values, 55, () => values(0, 0));
    }
    const latch = document.getElementById("latch");
    latch.onclick = () => latch.setAttribute("aria-pressed", (this.latched = !this.latched));
  }
}

function typing(event) {
  return Boolean(event.target.matches?.("input:not([type=range])"));
}
