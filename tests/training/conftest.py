from functools import partial

import pytest
from training_kit import make_corpus, write_recipe

from antiphon.training.learner import Learner


@pytest.fixture(scope="session")
def calls(fast_mimi, tmp_path_factory):
    return make_corpus(tmp_path_factory.mktemp("calls"), fast_mimi.fingerprint)


@pytest.fixture
def recipe(calls, tmp_path):
    return partial(write_recipe, tmp_path / "recipe.yaml", calls)


@pytest.fixture
def before_step(monkeypatch):
    """Call a function once, with the learner, when this many steps are done."""

    def arrange(done, action):
        train_step, pending = Learner.train_step, [action]

        def hooked(learner, rows, step):
            if step == done and pending:
                pending.pop()(learner)
            return train_step(learner, rows, step)

        monkeypatch.setattr(Learner, "train_step", hooked)

    return arrange
