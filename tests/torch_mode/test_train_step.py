import pytest
import torch

from ascendsim.torch import SimulatorMode

pytest.importorskip("transformers", reason="the example needs transformers")
from examples import train_step


@pytest.fixture(scope="module")
def model_and_batch():
    try:
        return train_step.load(train_step.MODEL, sequences=2, length=32)
    except OSError as error:
        pytest.skip(f"{train_step.MODEL} cannot be loaded: {str(error).splitlines()[0]}")


def test_a_real_models_embedding_gradients_are_right(model_and_batch):
    assert train_step.compare(*model_and_batch)


def test_a_gradient_that_lacks_one_token_is_not(model_and_batch):
    with SimulatorMode() as mode:
        seen = train_step.embedding_gradients(*model_and_batch)["transformer.wte"]
    assert [run.function for run in mode.runs].count("embedding_dense_backward") == 2
    commonest = torch.mode(seen["indices"]).values
    seen["table"][commonest] -= seen["upstream"][seen["indices"] == commonest][0]
    assert train_step.judge(**seen).kind == "unexplained"
