"""Hardware as the bytes that it sends, behind a path that can be unplugged."""

import fcntl
import os
import select
import struct
import termios
import threading
import tty
from contextlib import suppress

import numpy as np


class Socket:
    """A pseudo-terminal behind a link. Unplugged, it fails as a USB device's node does."""

    def __init__(self, path):
        self.path, self.far = path, None
        path.parent.mkdir(parents=True, exist_ok=True)

    def __enter__(self):
        self.plug()
        return self

    def __exit__(self, *error):
        self.unplug()

    def plug(self):
        self.far, self._near = os.openpty()
        tty.setraw(self._near)
        self.path.symlink_to(os.ttyname(self._near))

    def unplug(self):
        if self.far is not None:
            self.path.unlink()
            os.close(self.far)
            os.close(self._near)
            self.far = None

    def send(self, data):
        os.write(self.far, data)

    @property
    def queued(self):
        return struct.unpack("i", fcntl.ioctl(self._near, termios.FIONREAD, b"\0" * 4))[0]


class SpaceMouse(Socket):
    """Raw axes are x right, y towards the user and z down. A terminal keeps no boundaries between
    reports, so all are of one length."""

    def __init__(self, path, wireless):
        super().__init__(path)
        self._size = 13 if wireless else 7

    def motion(self, x=0, y=0, z=0, rx=0, ry=0, rz=0):
        if self._size == 13:
            return struct.pack("<B6h", 1, x, y, z, rx, ry, rz)
        return struct.pack("<B3hB3h", 1, x, y, z, 2, rx, ry, rz)

    def buttons(self, *bits):
        return struct.pack("<BI", 3, sum(1 << bit for bit in bits)).ljust(self._size, b"\0")

    def battery(self):
        return bytes([0x17, 80]).ljust(self._size, b"\0")


def crc16(data):
    """Dynamixel's check sum, bit by bit."""
    crc = 0
    for byte in data:
        crc ^= byte << 8
        for _ in range(8):
            crc = (crc << 1 ^ (0x8005 if crc & 0x8000 else 0)) & 0xFFFF
    return crc


class Servos(Socket):
    """Dynamixels with ids from 1, which answer protocol 2.0's sync read of their position."""

    def __init__(self, path, radians):
        super().__init__(path)
        self.radians, self.mute, self.garbled, self.instructions = radians, (), False, []

    def plug(self):
        super().plug()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._answer, daemon=True)
        self._thread.start()

    def unplug(self):
        self._stop.set()
        self._thread.join()
        super().unplug()

    def _answer(self):
        heard = b""
        while not self._stop.is_set():
            if select.select([self.far], [], [], 0.01)[0]:
                with suppress(OSError):
                    heard += os.read(self.far, 256)
            while len(heard) > 7 and len(heard) >= (size := 7 + heard[5] + 256 * heard[6]):
                packet, heard = heard[:size], heard[size:]
                self.instructions.append(packet[7])
                if packet[7:12] == struct.pack("<BHH", 0x82, 132, 4):
                    ticks = np.round(np.array(self.radians) * 2048 / np.pi).astype(int)
                    asked = [n for n in packet[12:-2] if n not in self.mute]
                    self.send(b"".join(self._status(n, ticks[n - 1]) for n in asked))

    def _status(self, number, ticks):
        body = struct.pack("<BBi", 0x55, 0, ticks).replace(b"\xff\xff\xfd", b"\xff\xff\xfd\xfd")
        packet = b"\xff\xff\xfd\0" + struct.pack("<BH", number, len(body) + 2) + body
        return packet + struct.pack("<H", crc16(packet) ^ self.garbled)


class InputNode(Socket):
    """A Linux input device. Its events are real bytes; `Kernel` answers its ioctls."""

    def __init__(self, path, ranges=None, vendor=0x045E):
        super().__init__(path)
        self.ranges, self.vendor = ranges or {}, vendor
        self.values = dict.fromkeys(self.ranges, 0)
        self.keys, self.effects, self.grabbed = set(), [], False

    def events(self, *triples):
        """Return (type, code, value) events and the end of their frame."""
        for kind, code, value in triples:
            if kind == 1:
                (self.keys.add if value else self.keys.discard)(code)
            elif kind == 3:
                self.values[code] = value
        return b"".join(struct.pack("llHHi", 0, 0, *event) for event in (*triples, (0, 0, 0)))


class Kernel:
    """Stands in for the ioctls of python-evdev, and leaves its reading and writing alone."""

    def __init__(self, monkeypatch, *nodes):
        from evdev import _input

        def node(descriptor):
            return next(
                n for n in nodes if n.far and os.path.samestat(n.path.stat(), os.fstat(descriptor))
            )

        answers = {
            "ioctl_devinfo": lambda n: (3, n.vendor, 1, 1, "pad", "", ""),
            "ioctl_EVIOCGVERSION": lambda n: 0x10001,
            "ioctl_capabilities": lambda n: {3: [(code, (0,) * 6) for code in n.ranges]},
            "ioctl_EVIOCGEFFECTS": lambda n: 16,
            "ioctl_EVIOCG_bits": lambda n, kind: list(n.keys),
            "ioctl_EVIOCGABS": lambda n, code: (n.values[code], *n.ranges[code], 0, 0, 0),
            "ioctl_EVIOCGRAB": lambda n, on: setattr(n, "grabbed", bool(on)),
            "upload_effect": lambda n, data: n.effects.append(data) or 7,
        }
        for name, answer in answers.items():
            monkeypatch.setattr(_input, name, lambda fd, *rest, a=answer: a(node(fd), *rest))
