// The three views: where they look, and when they are drawn. Nothing is drawn unless it changed.

import { marksOf, offsetWords, workOf } from "./marks.js";
import { UP, add, dot, heading, length, lookAlong, mix, multiply, orthographic, perspective, scale, sub, unit } from "./maths.js";
import { Painter } from "./painter.js";
import { element, put } from "./panels.js";

const CLOSEST = 0.042; // m that a close-up spans at least
const CLOSE_TILT = 0.14; // rad by which it looks down
const LENS = 0.6;
const FRAMINGS = [
  { next: "Whole arm", turn: -0.45, tilt: 0.5, distance: 0.56 },
  { next: "Work area", turn: 0.9, tilt: 0.35, distance: 1.6, centre: [0.27, 0, 0.3] },
];
const STILL = 500; // ms after which a picture that was drawn coarsely is drawn again, smoothed
const REST = 2; // Without a graphics card, each frame is followed by this many times its cost in rest.
const NOTICEABLE = 4e-5; // m

const gazeOf = (angle, tilt) => add(scale(heading(angle), Math.cos(tilt)), scale(UP, -Math.sin(tilt)));
export const lightFor = (angle) => unit(add(scale(heading(angle - 0.6), -1), scale(UP, 0.9)));
const sleep = (ms) => new Promise((done) => setTimeout(done, ms));

export class Stage {
  // `more` asks the node for the next frame that differs from the last.
  constructor(input, more) {
    Object.assign(this, { more, seat: 0, canvas: element("canvas"), busy: false, dirty: false });
    this.gl = this.canvas.getContext("webgl2", { antialias: false, alpha: true });
    const about = this.gl?.getExtension("WEBGL_debug_renderer_info");
    this.software = /swiftshader|llvmpipe|software|basic render/i.test(about && this.gl.getParameter(about.UNMASKED_RENDERER_WEBGL));
    this.reframe(0);
    this.watchPointer(input);
    new ResizeObserver(() => this.redraw()).observe(element("overview"));
    this.canvas.addEventListener("webglcontextlost", (event) => {
      event.preventDefault();
      this.painter = null;
      this.explain();
    });
    this.canvas.addEventListener("webglcontextrestored", () => this.load(this.scene));
  }

  load(scene) {
    this.scene = scene;
    this.painter = this.gl && new Painter(this.gl, scene);
    this.smoothing = null;
    this.more();
    this.redraw();
  }

  show(frame) {
    this.frame = frame;
    this.work = workOf(this.scene, frame);
    this.marks = marksOf(this.work, frame);
    this.explain();
    const force = (frame.force ?? []).map((part) => part * NOTICEABLE);
    const numbers = [frame.bodies, frame.command, frame.residual, force].flat(2);
    const same = numbers.length === this.shown?.length && numbers.every((value, i) => Math.abs(value - this.shown[i]) < NOTICEABLE);
    if (same || !this.painter || this.paused) return void this.more();
    [this.shown, this.owed] = [numbers, true];
    this.redraw();
  }

  explain() {
    const words = !this.painter ? "This browser gives no WebGL 2, so the scene cannot be drawn." : this.work ? "" : "The robot's pose is not known.";
    put("no-scene", words).hidden = !words;
  }

  setSeat(degrees) {
    const before = this.seat;
    this.seat = (degrees * Math.PI) / 180;
    if (this.seat !== before) this.redraw();
  }

  reframe(index = (this.framing + 1) % FRAMINGS.length) {
    [this.framing, this.orbit] = [index, { ...FRAMINGS[index] }];
    element("framing").firstChild.data = this.orbit.next;
    this.redraw();
  }

  async redraw(smooth = !this.software) {
    this.dirty = true;
    if (this.busy || this.paused || !this.painter || !this.frame) return;
    this.busy = true;
    clearTimeout(this.settling);
    await new Promise(requestAnimationFrame);
    this.dirty = false;
    const began = performance.now();
    if (this.painter) this.draw(smooth);
    if (this.software && !smooth) {
      await this.drawn();
      await sleep(Math.min(REST * (performance.now() - began), 400));
      this.settling = setTimeout(() => this.redraw(true), STILL);
    }
    if (this.owed) this.more();
    this.busy = this.owed = false;
    if (this.dirty) this.redraw();
  }

  async drawn() {
    const { gl } = this;
    const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    gl.flush();
    while (fence && gl.clientWaitSync(fence, 0, 0) === gl.TIMEOUT_EXPIRED) await sleep(4);
    gl.deleteSync(fence);
  }

  draw(smooth) {
    const { gl, canvas } = this;
    const outer = canvas.getBoundingClientRect();
    const ratio = this.software ? 1 : Math.min(devicePixelRatio, 2);
    const [width, height] = [outer.width, outer.height].map((size) => Math.max(Math.round(size * ratio), 1));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const panel = (id) => {
      const { left, bottom, width, height } = element(id).getBoundingClientRect();
      const box = [left - outer.left, outer.bottom - bottom, width, height].map((size) => Math.round(size * ratio));
      return { id, box, height, aspect: width / height };
    };
    gl.bindFramebuffer(gl.FRAMEBUFFER, smooth ? this.samples(width, height) : null);
    gl.clearColor(0, 0, 0, 0);
    gl.clear(gl.COLOR_BUFFER_BIT);
    const views = [this.overview(panel("overview"))];
    if (this.work) {
      this.aim();
      views.push(this.closeUp(panel("ahead"), this.seat, ["left", "right"]));
      views.push(this.closeUp(panel("across"), this.seat + Math.PI / 2, ["back", "forward"]));
    }
    for (const view of views) this.painter.paint(view, this.frame, this.marks);
    if (!smooth) return;
    gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, null);
    gl.blitFramebuffer(0, 0, width, height, 0, 0, width, height, gl.COLOR_BUFFER_BIT, gl.NEAREST);
  }

  // Returns a multisampled framebuffer of this size.
  samples(width, height) {
    const { gl } = this;
    const kept = (this.smoothing ??= { target: gl.createFramebuffer(), buffers: [gl.createRenderbuffer(), gl.createRenderbuffer()] });
    if (kept.width === width && kept.height === height) return kept.target;
    gl.bindFramebuffer(gl.FRAMEBUFFER, kept.target);
    [[gl.RGBA8, gl.COLOR_ATTACHMENT0], [gl.DEPTH_COMPONENT24, gl.DEPTH_ATTACHMENT]].forEach(([format, place], i) => {
      gl.bindRenderbuffer(gl.RENDERBUFFER, kept.buffers[i]);
      gl.renderbufferStorageMultisample(gl.RENDERBUFFER, 4, format, width, height);
      gl.framebufferRenderbuffer(gl.FRAMEBUFFER, place, gl.RENDERBUFFER, kept.buffers[i]);
    });
    return Object.assign(kept, { width, height }).target;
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
    return away > 0.13 ? mix(this.frame.tool, centre, 0.13 / away) : centre;
  }

  // The close-ups hold both tip and goal, and come to rest on the goal as the tip nears it.
  aim() {
    const { tip, goal, carrying } = this.work;
    const gap = goal ? length(sub(tip, goal)) : 0;
    const rest = goal ? add(goal, [0, 0, carrying ? -0.25 * Math.min(this.scene.depth, 0.025) : 0]) : tip;
    const share = Math.max(0, Math.min((gap - 0.004) / 0.012, 1));
    const inside = goal && tip[2] < goal[2] && gap < 1.2 * this.scene.depth;
    this.focus = mix(rest, tip, inside ? 0.2 * share : 0.5 * share);
    this.span = goal ? Math.max(CLOSEST, 1.5 * gap + (inside ? 0.01 : 0.022)) : 0.15;
  }

  closeUp({ id, box, height, aspect }, angle, sides) {
    const [ahead, span] = [heading(angle), this.span / Math.min(aspect, 1)];
    const camera = multiply(orthographic(span, aspect, 0.6), lookAlong(this.focus, gazeOf(angle, CLOSE_TILT)));
    put(element(id).querySelector(".reading"), offsetWords(this.work, heading(angle - Math.PI / 2), sides));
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
      ahead: (x, y) => ({ left: x, up: y }),
      across: (x, y) => ({ forward: -x, up: y }),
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
