// WebXR: a VR controller, or a phone itself, as a tracked pose.

import { SceneCanvas } from "./canvas.js";
import { add, dot, heading, matrixOf, multiply, scale } from "./maths.js";
import { element, notify, put } from "./dom.js";
import { lightFor } from "./stage.js";

// The buttons of the xr-standard layout.
const [TRIGGER, SQUEEZE] = [0, 1];
const ACTIONS = { 3: "stop", 4: "success_next", 5: "failure_next" }; // stick pressed, A or X, B or Y
const SCALE = 1.5; // of the scene in a headset
const SHOWN_AT = [0, -0.3, -0.7]; // m from where the head started
const LAMPS = { idle: [0.6, 0.65, 0.72], ready: [0.27, 0.72, 1], moving: [0.26, 0.78, 0.52], warn: [0.95, 0.76, 0.3], stop: [1, 0.2, 0.2] };

// WebXR has x right, y up and z back; we have x forward, y left and z up.
function poseOf({ position: p, orientation: q }) {
  return [-p.z, -p.x, p.y, -q.z, -q.x, q.y, q.w];
}

export class Immersion {
  constructor(input, stage, act) {
    Object.assign(this, { input, stage, act, pressed: [], tone: "idle", recording: false });
    element("enter-xr").onclick = () => this.enter().catch((error) => {
      this.session?.end();
      notify(`WebXR did not start: ${error.message}`);
    });
    element("phone").addEventListener("beforexrselect", (event) => event.preventDefault());
  }

  // Returns why this browser cannot be the device, or nothing.
  async offer() {
    if (!isSecureContext) return "WebXR needs https: start the session with tls.";
    for (const mode of ["immersive-ar", "immersive-vr"]) {
      if (this.stage.graphics && (await navigator.xr?.isSessionSupported(mode).catch(() => false))) {
        this.mode = mode;
        put("enter-xr", "Start tracking").hidden = false;
        return "";
      }
    }
    return "This browser has no WebXR. Open the console's link in a headset or on a phone too.";
  }

  async enter() {
    const { input, stage } = this;
    if (!input.driving) return notify("This page only watches. Take control first.");
    if (!stage.scene) return notify("The scene is still loading. Try again in a moment.");
    const overlay = { optionalFeatures: ["dom-overlay"], domOverlay: { root: element("phone") } };
    const session = (this.session = await navigator.xr.requestSession(this.mode, this.mode === "immersive-ar" ? overlay : {}));
    session.addEventListener("end", () => {
      input.drop();
      input.immersed = stage.paused = false;
      element("phone").hidden = true;
      this.session = null;
      stage.redraw();
    });
    const sceneCanvas = (this.sceneCanvas ??= new SceneCanvas(document.createElement("canvas")));
    await sceneCanvas.gl.makeXRCompatible();
    sceneCanvas.load(stage.scene);
    session.updateRenderState({ baseLayer: new XRWebGLLayer(session, sceneCanvas.gl) });
    this.space = await session.requestReferenceSpace("local");
    this.space.addEventListener("reset", () => this.lose()); // Recentring moves every pose at once.
    session.addEventListener("visibilitychange", () => this.lose());
    this.handheld = session.interactionMode === "screen-space";
    element("phone").hidden = !this.handheld;
    input.immersed = stage.paused = true;
    this.lose();
    const step = (_, frame) => {
      session.requestAnimationFrame(step);
      this.track(frame);
      this.draw(frame);
    };
    session.requestAnimationFrame(step);
  }

  // Releases the deadman. A squeeze that goes on through this does not count.
  lose() {
    this.regrip = true;
    this.input.drop();
  }

  track(frame) {
    const { session, input } = this;
    if (session.visibilityState !== "visible") return this.lose();
    const hands = [...session.inputSources].filter((source) => source.gripSpace && source.gamepad);
    const hand = this.handheld ? null : (hands.find(({ handedness }) => handedness === "right") ?? hands[0]);
    const pose = this.handheld ? frame.getViewerPose(this.space) : hand && frame.getPose(hand.gripSpace, this.space);
    const tracked = Boolean(pose && !pose.emulatedPosition);
    const pressed = hand?.gamepad.buttons.map((button) => button.pressed) ?? [];
    for (const [index, action] of Object.entries(ACTIONS)) if (pressed[index] && !this.pressed[index]) this.act(action);
    this.regrip = !tracked || !input.driving || hand !== this.hand || (this.regrip && pressed[SQUEEZE]);
    [this.pressed, this.hand] = [pressed, hand];
    if (!tracked) input.held.clear();
    const fine = Math.abs(hand?.gamepad.axes[3] ?? 0) > 0.5;
    input.set("controller", { deadman: Number(Boolean(pressed[SQUEEZE]) && !this.regrip), gripper: Number(Boolean(pressed[TRIGGER])), fine: Number(fine) });
    input.tell(tracked ? poseOf(pose.transform) : undefined);
  }

  // A headset shows the scene as from the seat, inside a ring of the banner's colour.
  draw(frame) {
    const [{ gl, renderer, scene }, { seat }] = [this.sceneCanvas, this.stage];
    const [layer, viewer] = [this.session.renderState.baseLayer, frame.getViewerPose(this.space)];
    if (this.handheld || !viewer || !this.stage.frame) return;
    const rows = [scale(heading(seat - Math.PI / 2), SCALE), [0, 0, SCALE], scale(heading(seat), -SCALE)];
    const origin = add(SHOWN_AT, rows.map((row) => -dot(row, scene.centre)));
    const world = matrixOf(...[0, 1, 2].map((i) => rows.map((row) => row[i])), origin);
    const halo = { kind: "ring", from: add(scene.centre, [0, 0, -0.05]), radius: 0.25, colour: LAMPS[this.tone] };
    const lamp = { kind: "ring", from: add(scene.centre, [0, 0, 0.25]), axis: heading(seat), radius: 0.012, colour: LAMPS.stop };
    const marks = [halo, ...(this.recording ? [lamp] : []), ...this.stage.marks];
    gl.bindFramebuffer(gl.FRAMEBUFFER, layer.framebuffer);
    for (const eye of viewer.views) {
      const { x, y, width, height } = layer.getViewport(eye);
      const camera = multiply(multiply(eye.projectionMatrix, eye.transform.inverse.matrix), world);
      const view = { box: [x, y, width, height], camera, light: lightFor(seat), pixel: 0.0004 };
      renderer.render(view, this.stage.frame, marks, this.mode === "immersive-ar" ? [0, 0, 0, 0] : undefined);
    }
  }
}
