// A tile for each camera. It asks for the next picture only once it has shown the last.

import { element, make, put } from "./dom.js";

const STALE = 1500; // ms
const DEPTH = " depth";

export class Cameras {
  constructor(ask) {
    this.ask = ask;
    this.tiles = [];
    setInterval(() => this.tiles.forEach((tile) => this.check(tile)), 500);
  }

  load(streams, pause) {
    this.pause = pause; // ms between pictures
    this.tiles = streams.filter((name) => !name.endsWith(DEPTH)).map((camera) => {
      const tile = { stream: camera, figure: make("figure"), canvas: make("canvas"), caption: make("figcaption"), shown: -Infinity };
      tile.figure.append(tile.canvas, tile.caption);
      tile.canvas.onclick = () => tile.figure.classList.toggle("large");
      if (streams.includes(camera + DEPTH)) {
        const button = tile.figure.appendChild(make("button", "Depth"));
        button.onclick = () => {
          tile.stream = tile.stream === camera ? camera + DEPTH : camera;
          put(button, tile.stream === camera ? "Depth" : "Colour");
          this.ask(tile.stream);
        };
      }
      this.check(tile);
      return tile;
    });
    element("cameras").replaceChildren(...this.tiles.map(({ figure }) => figure));
    element("cameras").hidden = !this.tiles.length;
  }

  // An old picture must not pass for a live one.
  check(tile) {
    if (!tile.figure.classList.toggle("stale", performance.now() - tile.shown > STALE)) return;
    put(tile.caption, `${tile.stream} · no picture`);
    if (!document.hidden) this.ask(tile.stream);
  }

  async show({ name, stamp, range }, jpeg) {
    const tile = this.tiles.find(({ stream }) => stream === name);
    const picture = tile && (await createImageBitmap(jpeg).catch(() => null));
    if (!picture) return;
    Object.assign(tile.canvas, { width: picture.width, height: picture.height });
    tile.canvas.getContext("bitmaprenderer").transferFromImageBitmap(picture);
    tile.figure.classList.remove("stale");
    tile.shown = performance.now();
    const time = new Date(1000 * stamp).toLocaleTimeString("en-GB", { hour: "2-digit", minute: "2-digit", second: "2-digit", fractionalSecondDigits: 1 });
    put(tile.caption, [name, range && `${range[0].toFixed(2)} to ${range[1].toFixed(2)} m`, stamp && time].filter(Boolean).join(" · "));
    setTimeout(() => document.hidden || this.ask(tile.stream), this.pause);
  }
}
