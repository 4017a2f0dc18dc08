// The three views: where they look, and when they are drawn. Nothing is drawn unless it changed.

import { SceneCanvas, WorkerCanvas, graphics } from "./canvas.js";
import { marksOf, offsetWords, workOf } from "./marks.js";
import { UP, add, dot, heading, length, lookAlong, mix, multiply, orthographic, perspective, scale, sub, unit } from "./maths.js";
import { element, put } from "./dom.js";

const CLOSEST = 0.042; // m that a close-up spans at least
const CLOSE_TILT = 0.14; // rad by which it looks down
const TITLES = { ahead: "Looking ahead", across: "From the right" };
const LENS = 0.6;
const ROAM = 0.07; // m that the fingertips may stray before the overview follows
const FRAMINGS = [
  { next: "Whole arm", turn: -0.45, tilt: 0.5, distance: 0.56 },
  { next: "Work area", turn: 0.9, tilt: 0.35, distance: 1.6, centre: [0.27, 0, 0.3] },
];
const STILL = 500; // ms after which a picture that was drawn coarsely is drawn again, smoothed
const REST = 2; // Without a graphics card, each frame is followed by this many times its cost in rest.
const NOTICEABLE = 1 / 800; // of a view's height

const gazeOf = (angle, tilt) => add(scale(heading(angle), Math.cos(tilt)), scale(UP, -Math.sin(tilt)));
export const lightFor = (angle) => unit(add(scale(heading(angle - 0.6), -1), scale(UP, 0.9)));
const sleep = (ms) => new Promise((done) => setTimeout(done, ms));

export class Stage {
  // `more` asks the node for the next frame that differs from the last.
  constructor(input, more) {
    Object.assign(this, { input, more, seat: 0, canvas: element("canvas"), busy: false, dirty: false });
    this.graphics = graphics();
    this.software = this.graphics === "software";
    this.usable = Boolean(this.graphics);
    this.sceneCanvas = this.usable && new (this.software ? WorkerCanvas : SceneCanvas)(this.canvas, (usable) => {
      this.usable = usable;
      this.explain();
      this.redraw();
    });
    this.reframe(0);
    this.watchPointer(input);
    new ResizeObserver(() => this.redraw()).observe(element("overview"));
  }

  load(scene) {
    [this.scene, this.frame, this.shown] = [scene, null, null];
    this.face();
    if (this.sceneCanvas) this.sceneCanvas.load(scene);
    this.more();
  }

  show(frame) {
    this.frame = frame;
    this.work = workOf(this.scene, frame);
    this.marks = marksOf(this.scene, this.work, frame);
    this.explain();
    // Changes are weighed in views' heights. The arm is seen only from afar, and a turn shows at 5 cm.
    const weigh = (pose, span) => pose?.map((value, i) => (i < 3 ? value : 0.1 * value) / span) ?? [];
    const near = this.span < 0.1 ? CLOSEST : 0.1;
    const bodies = frame.bodies.map((pose, i) => weigh(pose, this.scene.bodies[i].role === "arm" ? 0.5 : near));
    const numbers = [...bodies, weigh(frame.command, near), weigh(frame.residual, near), weigh(frame.force, 1 / NOTICEABLE)].flat();
    const same = numbers.length === this.shown?.length && numbers.every((value, i) => Math.abs(value - this.shown[i]) < NOTICEABLE);
    if (same || !this.usable || this.paused) return void this.more();
    [this.shown, this.owed] = [numbers, true];
    this.redraw();
  }

  explain() {
    const words = !this.usable ? "This browser gives no WebGL 2, so the scene cannot be drawn." : this.work ? "" : "The robot's pose is not known.";
    put("no-scene", words).hidden = !words;
  }

  setSeat(degrees) {
    const before = this.seat;
    this.seat = (degrees * Math.PI) / 180;
    if (this.seat === before) return;
    this.face();
    this.redraw();
  }

  // Swings the overview round to the front of a board that it would see from behind.
  face() {
    const ahead = heading(this.seat + this.orbit.turn);
    if (this.scene && dot(ahead, this.scene.out) > 0.1) {
      const across = Math.atan2(this.scene.out[1], this.scene.out[0]) + Math.PI / 2;
      this.orbit.turn = 2 * (across - this.seat) - this.orbit.turn;
    }
  }

  reframe(index = (this.framing + 1) % FRAMINGS.length) {
    [this.framing, this.orbit] = [index, { ...FRAMINGS[index] }];
    element("framing").firstChild.data = this.orbit.next;
    this.face();
    this.redraw();
  }

  async redraw(smooth = !this.software) {
    this.dirty = true;
    if (this.busy || this.paused || !this.usable || !this.frame) return;
    this.busy = true;
    clearTimeout(this.settling);
    await new Promise(requestAnimationFrame);
    this.dirty = false;
    const began = performance.now();
    if (this.frame) await this.sceneCanvas.draw({ ...this.compose(), smooth });
    if (this.software && !smooth) {
      await sleep(Math.min(REST * (performance.now() - began), 400));
      this.settle();
    }
    if (this.owed) this.more();
    this.busy = this.owed = false;
    if (this.dirty) this.redraw();
  }

  // Smoothing in software is slow, so it waits until nobody drives by the picture.
  settle() {
    this.settling = setTimeout(() => (this.input.deadman ? this.settle() : this.redraw(true)), STILL);
  }

  compose() {
    const outer = this.canvas.getBoundingClientRect();
    const ratio = this.software ? 1 : Math.min(devicePixelRatio, 2);
    const [width, height] = [outer.width, outer.height].map((size) => Math.max(Math.round(size * ratio), 1));
    const panel = (id) => {
      const { left, bottom, width, height } = element(id).getBoundingClientRect();
      const box = [left - outer.left, outer.bottom - bottom, width, height].map((size) => Math.round(size * ratio));
      return { id, box, height, aspect: width / height };
    };
    const views = [this.overview(panel("overview"))];
    if (this.work) {
      this.aim();
      views.push(this.closeUp(panel("ahead"), this.seat, ["left", "right"]));
      views.push(this.closeUp(panel("across"), this.seat + Math.PI / 2, ["back", "forward"]));
    }
    return { width, height, views, frame: this.frame, marks: this.marks };
  }

  overview({ box, height, aspect }) {
    const { turn, tilt, distance, centre } = this.orbit;
    const [gaze, lens] = [gazeOf(this.seat + turn, tilt), LENS / Math.min(aspect, 1)];
    const target = centre ?? this.centre();
    const camera = multiply(perspective(lens, aspect, distance / 3, 10), lookAlong(sub(target, scale(gaze, distance)), gaze));
    return { box, camera, light: lightFor(this.seat + turn), pixel: (lens * distance) / height };
  }

  // The work area, moved no more than is needed to keep the fingertips in it.
  centre() {
    const centre = add(this.scene.centre, [0, 0, 0.035]);
    const away = this.frame.tool ? length(sub(this.frame.tool, centre)) : 0;
    return away > ROAM ? mix(this.frame.tool, centre, ROAM / away) : centre;
  }

  // The close-ups hold both tip and goal, and come to rest on the goal as the tip nears it.
  aim() {
    const { tip, goal, carrying, out } = this.work;
    const gap = goal ? length(sub(tip, goal)) : 0;
    const rest = goal ? add(goal, scale(out, carrying ? -0.25 * Math.min(this.scene.depth, 0.025) : 0)) : tip;
    const share = Math.max(0, Math.min((gap - 0.004) / 0.012, 1));
    const inside = goal && dot(sub(tip, goal), out) < 0 && gap < 1.2 * this.scene.depth;
    this.focus = mix(rest, tip, inside ? 0.2 * share : 0.5 * share);
    this.span = goal ? Math.max(CLOSEST, 1.5 * gap + (inside ? 0.01 : 0.022)) : 0.15;
  }

  // A close-up that would look along a sideways hole looks down on it instead.
  fromAbove(angle) {
    return Math.abs(dot(heading(angle), this.scene?.out ?? UP)) > 0.71;
  }

  closeUp({ id, box, height, aspect }, angle, sides) {
    const above = this.fromAbove(angle);
    const [ahead, span] = [above ? scale(UP, -1) : heading(angle), this.span / Math.min(aspect, 1)];
    const camera = multiply(orthographic(span, aspect, 0.6), lookAlong(this.focus, gazeOf(angle, above ? Math.PI / 2 - CLOSE_TILT : CLOSE_TILT)));
    put(element(id).querySelector("h2"), above ? "From above" : TITLES[id]);
    put(element(id).querySelector(".reading"), offsetWords(this.work, heading(angle - Math.PI / 2), sides, above));
    const cut = [...ahead, -dot(ahead, this.work.goal ?? this.work.tip)];
    return { box, camera, cut, light: lightFor(angle), pixel: span / height };
  }

  // With the deadman down, a drag steers in the view's plane. Otherwise it turns the overview.
  watchPointer(input) {
    const steering = {
      overview: (x, y) => {
        const [cosine, sine] = heading(this.orbit.turn);
        return { forward: cosine * y - sine * x, left: sine * y + cosine * x };
      },
      ahead: (x, y) => ({ left: x, [this.fromAbove(this.seat) ? "forward" : "up"]: y }),
      across: (x, y) => ({ forward: -x, [this.fromAbove(this.seat + Math.PI / 2) ? "left" : "up"]: y }),
    };
    const overview = element("overview");
    let last = null;
    for (const [id, values] of Object.entries(steering)) {
      element(id).onpointerdown = (event) => {
        if (event.button || event.target.closest("button")) return;
        if (input.deadman) return input.grab(element(id), event, values);
        if (id === "overview") overview.setPointerCapture((last = event).pointerId);
      };
    }
    overview.onlostpointercapture = () => (last = null);
    overview.onpointermove = (event) => {
      if (event.pointerId !== last?.pointerId) return;
      this.orbit.turn -= (event.clientX - last.clientX) / 200;
      this.orbit.tilt = Math.max(0.05, Math.min(this.orbit.tilt + (event.clientY - last.clientY) / 200, 1.5));
      last = event;
      this.redraw();
    };
    overview.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.orbit.distance = Math.max(0.15, Math.min(this.orbit.distance * 1.1 ** Math.sign(event.deltaY), 3));
      this.redraw();
    }, { passive: false });
  }
}
