"""What the console stored still opens whole. The samples are never edited."""

import shutil
from pathlib import Path

from copilot_data.study.folder import Study
from copilot_nodes.console.remembered import recall

STORED = Path(__file__).parent


def test_a_study_with_a_void_trial():
    (session,) = Study(STORED / "2/study").sessions()
    (voided,) = session.voided
    assert (voided.reason, voided.seconds, voided.answers) == (
        "a slip of Backspace",
        14.63,
        (3,) * 7,
    )
    assert (len(session.trials), session.next_method) == (2, "alone")


def test_a_study_session_of_version_1_loses_nothing_when_it_is_saved_again(tmp_path):
    study = Study(shutil.copytree(STORED / "1/study", tmp_path / "study"))
    (before,) = study.sessions()
    before.saved(study.folder / "sittings/sim-1.1.json")
    assert study.sessions() == [before.model_copy(update={"version": 2})]
    assert study.seed == 0


def test_the_remembered_operator():
    assert recall(str(STORED / "1/recorded")).operator == "ada"
