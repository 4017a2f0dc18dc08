// The far end of a WorkerEasel.

import { Easel } from "./easel.js";

let easel;
onmessage = ({ data: { canvas, scene, job } }) => {
  if (canvas) easel = new Easel(canvas, (usable) => postMessage(usable));
  if (scene) easel.load(scene);
  if (!job) return;
  easel.draw(job);
  easel.gl.readPixels(0, 0, 1, 1, easel.gl.RGBA, easel.gl.UNSIGNED_BYTE, new Uint8Array(4)); // to wait for it
  setTimeout(() => postMessage("drawn"));
};
