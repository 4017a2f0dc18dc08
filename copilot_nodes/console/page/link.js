// The one connection to the console node. It comes back by itself, but a held key never does.

const BAD_TOKEN = 4401;
const RETRY = 1000; // ms
const MOST_QUEUED = 2048; // bytes, beyond which input would arrive too late to be of use

export class Link {
  // `on` has a function for each type of message, and for `picture`, `lost` and `refused`.
  constructor(on) {
    this.on = on;
    addEventListener("hashchange", () => this.begin());
    addEventListener("pagehide", () => this.socket?.close());
  }

  // The token moves from the link to this tab's storage, out of screenshots and bookmarks.
  begin() {
    const given = location.hash.slice(1);
    if (given) history.replaceState(null, "", location.pathname);
    this.connect(given || sessionStorage.getItem("token"));
  }

  connect(token) {
    clearTimeout(this.retry);
    if (this.socket) {
      this.socket.onclose = this.socket.onmessage = null;
      this.socket.close();
      this.on.lost();
    }
    if (!token) return this.on.refused(false);
    sessionStorage.setItem("token", token);
    const socket = (this.socket = new WebSocket(`${location.origin.replace("http", "ws")}/socket`));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.send({ type: "hello", token });
    socket.onmessage = ({ data }) => {
      if (typeof data !== "string") return this.unpack(new Uint8Array(data));
      const message = JSON.parse(data);
      this.on[message.type](message);
    };
    socket.onclose = ({ code }) => {
      this.socket = null;
      this.on.lost();
      if (code === BAD_TOKEN) this.on.refused(true);
      else this.retry = setTimeout(() => this.connect(token), RETRY);
    };
  }

  startAfresh() {
    this.socket.onmessage = null;
    location.reload();
  }

  unpack(bytes) {
    const end = bytes.indexOf(10);
    const about = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
    this.on.picture(about, new Blob([bytes.subarray(end + 1)], { type: "image/jpeg" }));
  }

  // Returns whether it went out.
  send(message) {
    if (this.socket?.readyState !== WebSocket.OPEN) return false;
    if (message.type === "input" && this.socket.bufferedAmount > MOST_QUEUED) return false;
    this.socket.send(JSON.stringify(message));
    return true;
  }
}
