"""No timer and no service waits behind a backlog, whatever else the node has to do."""

import time

import pytest
import rclpy
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String
from std_srvs.srv import Trigger

from copilot_nodes.ros.executor import Schedule
from copilot_nodes.ros.node import OK, RigNode, make_executor

from support.clock import Clock
from support.graph import until


class Idle(RigNode):
    def health(self):
        return OK, "", {}


@pytest.fixture
def spun():
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node, executor = Idle("idle"), make_executor()
    yield node, executor
    executor.shutdown()
    node.destroy_node()
    rclpy.shutdown()


def test_a_timer_keeps_its_rate_and_does_not_make_up_for_a_stall():
    clock, calls = Clock(), []
    schedule = Schedule(clock)
    schedule.every(0.25, lambda: calls.append(clock.now - 100))
    for passed in (0.125, 0.1875, 0.1875, 10, 0, 0.125, 0.125):
        clock.now += passed
        schedule.run()
    assert calls == [0.3125, 0.5, 10.5, 10.75]
    assert (schedule.idle_for(1), schedule.idle_for(0.1)) == (0.25, 0.1)


def test_a_timer_that_always_overruns_starves_no_other(spun):
    (node, executor), calls = spun, []
    node.every(0.001, lambda: (calls.append("physics"), time.sleep(0.002)))
    node.every(0.002, lambda: calls.append("status"))
    executor.add_node(node)
    while calls.count("physics") < 100:
        executor.spin_once(timeout_sec=0.1)
    assert calls.count("status") >= 99


def test_a_service_does_not_wait_behind_a_topic_that_outruns_its_callback(spun):
    (node, executor), handled, answered = spun, [], []

    def multiply(message):
        handled.append(message)
        for _ in range(5):
            node.send_message("busy", message)

    node.offer("busy", kind=String)
    node.listen("busy", multiply, kind=String)
    node.serve("stop", lambda: (answered.append(len(handled)), (True, ""))[1])
    client = node.create_client(Trigger, "stop")
    until(lambda: client.service_is_ready() and node.wanted("busy"), "it has found itself")
    executor.add_node(node)
    node.send_message("busy", String())
    while len(handled) < 100:
        executor.spin_once(timeout_sec=0.1)
    asked = len(handled)
    client.call_async(Trigger.Request())
    while not answered:
        executor.spin_once(timeout_sec=0.1)
    assert answered[0] - asked <= 1
