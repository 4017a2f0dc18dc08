// A canvas and its WebGL. Without a graphics card it lives in a worker: there a frame takes so long
// that on the page's own thread it would hold up the deadman's heartbeat.

import { Renderer } from "./renderer.js";

export class SceneCanvas {
  // `changed` hears whether WebGL can be used, each time that the browser takes it or gives it back.
  constructor(canvas, changed = () => {}) {
    this.canvas = canvas;
    this.gl = canvas.getContext("webgl2", { antialias: false });
    canvas.addEventListener("webglcontextlost", (event) => {
      event.preventDefault();
      changed(false);
    });
    canvas.addEventListener("webglcontextrestored", () => {
      this.load(this.scene);
      changed(true);
    });
  }

  load(scene) {
    Object.assign(this, { scene, renderer: new Renderer(this.gl, scene), smoothing: null });
  }

  draw({ width, height, views, frame, marks, smooth }) {
    const { gl, canvas } = this;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    gl.bindFramebuffer(gl.FRAMEBUFFER, smooth ? this.samples(width, height) : null);
    gl.clearColor(0.055, 0.07, 0.095, 1);
    gl.clear(gl.COLOR_BUFFER_BIT);
    for (const view of views) this.renderer.render(view, frame, marks);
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
}

// The same, at a distance. `draw` gives a promise of the finished picture.
export class WorkerCanvas {
  constructor(canvas, changed) {
    const offscreen = canvas.transferControlToOffscreen();
    this.worker = new Worker("canvas_worker.js", { type: "module" });
    this.worker.postMessage({ canvas: offscreen }, [offscreen]);
    this.worker.onmessage = ({ data }) => (data === "drawn" ? this.drawn() : changed(data));
    this.worker.onerror = () => changed(false);
  }

  load(scene) {
    this.worker.postMessage({ scene });
  }

  draw(job) {
    this.worker.postMessage({ job });
    return new Promise((done) => (this.drawn = done));
  }
}

// Returns what this browser draws WebGL 2 with: "hardware", "software", or nothing.
export function graphics() {
  const gl = document.createElement("canvas").getContext("webgl2");
  if (!gl) return "";
  const about = gl.getExtension("WEBGL_debug_renderer_info");
  const name = gl.getParameter(about?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER);
  gl.getExtension("WEBGL_lose_context")?.loseContext();
  return /swiftshader|llvmpipe|software|basic render/i.test(name) ? "software" : "hardware";
}
