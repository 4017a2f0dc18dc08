"""The console without ROS: a topic cache that takes plain values, and a clock that stands still."""

import asyncio
import tempfile
import time

from copilot_core.inbox import Sample
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from copilot_nodes.console.actions import Actions
from copilot_nodes.console.address import Address
from copilot_nodes.console.clients import Clients
from copilot_nodes.console.controls import Controls
from copilot_nodes.console.pictures import Pictures
from copilot_nodes.console.play import FreePlay
from copilot_nodes.console.server import Server
from copilot_nodes.console.study_runner import StudyRunner
from copilot_nodes.console.tls import context_for
from copilot_nodes.console.topic_cache import OK, Setup, Status, TopicCache

from support.clock import Clock

TOKEN = "token-for-tests"
HOLDING = {"mode": "holding", "armed": "true", "homing": "", "arrivals": "0"}


def make_setup(task="peg", robot="gripper", real=False, **fields):
    profile = load_robot(robot)
    profile = profile.model_copy(update={"driver": "ros"}) if real else profile
    return Setup(load_task(task), profile, **{"copilot": "peg", "record": "bags"} | fields)


class Rig:
    """Stands for the other nodes. It notes each call, and answers as `refuses` says."""

    def __init__(self, **fields):
        self._folder = tempfile.TemporaryDirectory()
        self.setup, self.clock = make_setup(**{"record": self._folder.name} | fields), Clock()
        self.cache = TopicCache(self.clock, lambda _, data: data)
        kind = StudyRunner if self.setup.sitting else FreePlay if self.setup.play else Actions
        self.actions = kind(self.setup, self.cache, self)
        self.calls, self.refuses, self.hangs = [], {}, set()
        self.robot()
        self.say("recorder/status", episode="", saved="0")
        self.say("copilot/status", "waiting for contact", gain="1.0", enabled="true")

    def say(self, topic, text="", level=OK, **values):
        self.cache[topic].hear(Status(level, text, values))

    def send(self, topic, values, **fields):
        self.cache[topic].hear(Sample(values, **{"frame": "base"} | fields))

    def robot(self, text="holding: waiting for the operator", level=OK, **values):
        self.say("robot/status", text, level, **HOLDING | values)
        self.actions.on_robot_status()

    async def hears(self, **values):
        """Give a new `robot/status`, and let the actions follow it."""
        self.robot(**values)
        await settle()

    async def trigger(self, service):
        self.calls.append(service)
        if service in self.hangs:
            await asyncio.Event().wait()
        return service not in self.refuses, self.refuses.get(service, f"{service} done")

    async def enable_copilot(self, on):
        self.calls.append(("enable", on))
        return True, "on" if on else "off"

    async def set_parameter(self, node, name, value):
        self.calls.append((node, name, value))
        return name not in self.refuses, self.refuses.get(name, "")

    async def relabel(self, episode, outcome):
        self.calls.append(("relabel", episode, outcome))
        return True, ""

    async def start_copilot(self, folder):
        self.calls.append(("start", folder))
        self.say("copilot/status", "waiting for contact", gain="0.0", enabled="true")
        return True, ""


async def settle():
    for _ in range(5):
        await asyncio.sleep(0)


class Served(Rig):
    """A rig behind the real server, on a port of its own. `inputs` is what it would publish."""

    def __init__(self, tls="", port=0, **fields):
        super().__init__(**fields)
        self.inputs = []
        controls = Controls(self.inputs.append, time.monotonic, timeout=60)
        pictures = Pictures(self.setup.cameras, self.cache, time.time)
        self.clients = Clients(self.setup, self.cache, self.actions, controls, pictures)
        address = Address("127.0.0.1", port, tls)
        listener = address.bind()
        self.url = address.url(listener.getsockname()[1], TOKEN)
        self.origin = self.url.partition("/#")[0]
        self._server = Server(self.clients, listener, TOKEN, context_for(tls, address.name))

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._server.stop()
        assert not self._server.running
