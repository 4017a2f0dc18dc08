"""franky-sim with what it lacks: a floor that the wrench shows, a reflex, and the
friction compensation of a Franka's drives.

It binds UDP on every address, so it runs only inside a private network namespace. Lines on its
standard input are commands: `reflex`, `blind`, and `push X Y Z`.
"""

import select
import socket
import subprocess
import sys
from contextlib import contextmanager

import numpy as np

ADDRESS = "127.0.0.1"
START = (0.0, 0.2, 0.0, -2.2, 0.0, 2.4, 0.785)  # which points the gripper down
_FLOOR_BELOW, _HARDNESS, _SOFTENING = 0.05, 20_000.0, 200.0  # m under the start, N/m and N s/m
_FRICTION_LEFT = 0.1  # once the drives have cancelled their share, as our simulated FR3 assumes
_BIAS = np.array([0.3, -0.2, 0.5, 0.0, 0.0, 0.0])


class Simulator:
    def __init__(self, process):
        self.process = process

    def say(self, *words):
        print(*words, file=self.process.stdin, flush=True)

    def push(self, force):
        self.say("push", *force)

    def reflex(self):
        self.say("reflex")

    def blind(self):
        self.say("blind")


@contextmanager
def fci():
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, __file__], **pipes) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield Simulator(process)
        finally:
            process.kill()


def serve():
    from franky_sim import SimulationServer
    from franky_sim import franka_robot_protocol as protocol
    from franky_sim.franka_robot_server import FrankaRobotServer
    from franky_sim.franka_server import BaseCommand
    from franky_sim.mujoco_simulator import MujocoSimulator

    world = {"reflex": False, "blind": False, "push": np.zeros(3), "force": np.zeros(3)}
    plain, recover = (
        FrankaRobotServer.robot_state.fget,
        protocol.AutomaticErrorRecoveryCommand.handle,
    )

    def reported(server):
        state = plain(server)
        world["end"] = end = np.reshape(state.O_T_EE, (4, 4), order="F")
        wrench = np.append(-end[:3, :3].T @ world["force"], np.zeros(3)) + _BIAS
        changes = {"K_F_ext_hat_K": tuple(wrench * (not world["blind"]))}
        return state.replace(
            **changes | {"robot_mode": protocol.RobotMode.kReflex} if world["reflex"] else changes
        )

    def recovered(command, server):
        world["reflex"] = False
        recover(command, server)

    FrankaRobotServer.robot_state = property(reported)
    protocol.AutomaticErrorRecoveryCommand.handle = recovered
    with MujocoSimulator() as sim:
        sim.add_robot(initial_q=START, initial_hand_width=0.08)
        with SimulationServer(sim, [ADDRESS]) as server:
            robot, hand = server.robot_servers[0], sim.model.body(sim.model.nbody - 3).id
            sim.model.dof_frictionloss[:7] *= _FRICTION_LEFT
            server.run_once()
            reported(robot)
            height = world["end"][2, 3]
            floor = height - _FLOOR_BELOW
            print("ready", flush=True)
            while True:
                if select.select([sys.stdin], [], [], 0)[0]:
                    match sys.stdin.buffer.raw.readline().decode().split():
                        case ["push", *force]:
                            world["push"] = np.array(force, float)
                        case ["blind"]:
                            world["blind"] = not world["blind"]
                        case ["reflex"]:
                            world["reflex"], motion = True, robot.current_motion_id
                            robot.stop_motion(send_preemption_signal=False)
                            robot.reset_current_motion_id()
                            status = protocol.MoveStatus.kReflexAborted
                            BaseCommand.send_response(
                                robot._tcp_socket, protocol.RobotCommand.kMove, motion, status
                            )
                        case []:
                            return
                tips = world["end"][:3, 3]
                falling, height = (height - tips[2]) / 0.001, tips[2]
                up = max(_HARDNESS * (floor - height) + _SOFTENING * falling, 0) * (height < floor)
                world["force"] = force = world["push"] + [0, 0, up]
                sim.data.xfrc_applied[hand] = [
                    *force,
                    *np.cross(tips - sim.data.xipos[hand], force),
                ]
                server.run_once()


if __name__ == "__main__":
    sys.path.pop(0)  # This folder's modules would shadow others.
    serve()
