"""`--ray`, on a real cluster of two nodes."""

import json
import socket

from sim_training.fan_out import here

from support import jobs
from support.cluster import ADDRESS, kill, private_network, wait_for


def test_jobs_outlive_their_node_and_give_the_local_results(tmp_path):
    with private_network() as network:
        network.node("head", head=True)
        doomed = network.node("doomed")
        driver = network.start("-m", "support.jobs", ADDRESS, tmp_path)
        local = list(here(jobs.trials, jobs.trial_jobs(tmp_path, threads=2)))
        wait_for(lambda: (tmp_path / "begun").exists() or driver.poll() is not None)
        kill(doomed)
        out, said = driver.communicate(timeout=180)
    assert driver.returncode == 0, said
    report, name = json.loads(out), socket.gethostname()
    assert report["results"] == [result | {"threads": 1} for result in local]
    assert local[0] != local[1]
    assert report["refusal"] == f"on the node {name}: the part is bent: straighten it."
    assert said == f"warning: the node {name} is lost; its jobs will run again.\n"
