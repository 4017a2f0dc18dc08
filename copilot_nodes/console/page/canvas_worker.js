// The far end of a WorkerCanvas.

import { SceneCanvas } from "./canvas.js";

let sceneCanvas;
onmessage = ({ data: { canvas, scene, job } }) => {
  if (canvas) sceneCanvas = new SceneCanvas(canvas, (usable) => postMessage(usable));
  if (scene) sceneCanvas.load(scene);
  if (!job) return;
  sceneCanvas.draw(job);
  sceneCanvas.gl.readPixels(0, 0, 1, 1, sceneCanvas.gl.RGBA, sceneCanvas.gl.UNSIGNED_BYTE, new Uint8Array(4)); // to wait for it
  setTimeout(() => postMessage("drawn"));
};
