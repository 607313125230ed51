import copy
import doctest
import random

import numpy as np
import pytest

from ibplane import analyze_layers, record_layers

pytestmark = pytest.mark.slow


@pytest.fixture
def torch():
    module = pytest.importorskip("torch")
    module.manual_seed(0)
    return module


@pytest.fixture
def model(torch):
    nn = torch.nn
    return nn.Sequential(
        nn.Linear(3, 4), nn.ReLU(inplace=True), nn.BatchNorm1d(4), nn.Dropout(), nn.Linear(4, 2)
    )


@pytest.fixture
def x(torch):
    return torch.randn(50, 3)


def test_outputs_are_those_of_evaluation_before_any_change_in_place(model, x):
    found = record_layers(model, x, batch_size=16)
    model.eval()
    assert list(found) == ["0", "1", "2", "3", "4"]
    for at, values in enumerate(found.values()):
        assert values == pytest.approx(model[: at + 1](x).detach().numpy(), abs=1e-6)
    assert found["0"].min() < 0


def test_training_goes_on_as_it_would_have(torch, model, x):
    def trained(net, recording):
        torch.manual_seed(1)
        optimiser = torch.optim.SGD(net.parameters(), 0.1)
        for _ in range(3):
            loss = net(x).square().mean()
            if recording:
                record_layers(net, torch.utils.data.DataLoader(x, 20))
            loss.backward()
            optimiser.step()
        return net.state_dict().values()

    assert all(map(torch.equal, trained(copy.deepcopy(model), True), trained(model, False)))


@pytest.mark.parametrize("failing", [False, True])
def test_modes_hooks_buffers_inputs_and_random_state_stay(torch, model, x, failing):
    class Restless(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("calls", torch.zeros(1))

        def forward(self, values):
            self.calls += 1
            values += torch.rand(1) + random.random() + np.random.rand()  # noqa: NPY002
            return values[:, :2] if failing else values

    def state():
        own = [(one.training, dict(one._forward_hooks)) for one in model.modules()]
        buffers = [(id(one), one.tolist()) for one in model.buffers()]
        draws = torch.get_rng_state().tolist(), random.getstate(), str(np.random.get_state()[1:3])  # noqa: NPY002
        return own, buffers, draws, x.tolist(), torch.is_grad_enabled()

    model.insert(0, Restless())
    model[3].eval()
    model[1].register_forward_hook(lambda *_: None)
    before = state()
    if failing:
        with pytest.raises(RuntimeError):
            record_layers(model, x)
    else:
        record_layers(model, x)
    assert state() == before


def test_every_form_of_input(torch, model, x):
    data, expected = torch.utils.data, record_layers(model, x, "4")["4"]
    pairs, own = data.TensorDataset(x, torch.zeros(50)), torch.Generator()
    before = own.get_state()
    forms = [
        x.double().numpy(),
        (x,),
        {"input": x},
        pairs,
        data.DataLoader(pairs, 7, generator=own),
        list(x.split(9)),
    ]
    for inputs in forms:
        found = record_layers(model, inputs, {"logits": model[4]}, batch_size=32)
        assert found["logits"] == pytest.approx(expected, abs=1e-6)
    assert torch.equal(own.get_state(), before)


def test_tuples_shared_modules_and_layers_that_cannot_be_recorded(torch):
    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.lstm, self.relu = torch.nn.LSTM(3, 4, batch_first=True), torch.nn.ReLU()
            self.unused, self.turned = torch.nn.Tanh(), torch.nn.Identity()

        def forward(self, values):
            states = self.relu(self.lstm(values)[0])
            return self.relu(self.turned(states.transpose(0, 1))[-1])

    found = record_layers(net := Net(), x := torch.randn(9, 5, 3))
    shapes = {name: values.shape for name, values in found.items()}
    assert shapes == {"lstm": (9, 5, 4), "relu": (9, 5, 4), "relu#2": (9, 4)}
    for name, message in [("unused", "does not run"), ("turned", "first axis"), ("gru", "no module 'gru'")]:
        with pytest.raises(ValueError, match=message):
            record_layers(net, x, [name])
    with pytest.raises(ValueError, match="changes shape between batches"):
        record_layers(net, [x, x[:, :2]], ["lstm"])


def test_a_shuffling_or_spent_loader_is_refused(torch, model, x):
    with pytest.raises(ValueError, match="shuffle=False"):
        record_layers(model, torch.utils.data.DataLoader(x, 8, shuffle=True))
    with pytest.raises(ValueError, match="no inputs"):
        record_layers(model, iter([]))


def test_tensors_are_analysed_as_arrays_are(torch, model, x):
    y, activity = x[:, 0] > 0, model(x).bfloat16()
    found = analyze_layers([(torch.tensor(3), {"h": activity})], y, "kde")
    expected = analyze_layers([(3, {"h": activity.float().detach().numpy()})], y.numpy(), "kde")
    assert (found.steps, found.relevance.item()) == ([3], expected.relevance.item())
    assert record_layers(model.bfloat16(), x, ["4"])["4"].dtype == np.float32


def test_the_example_runs(torch):
    text = record_layers.__doc__.replace("# doctest: +SKIP", "")
    example = doctest.DocTestParser().get_doctest(text, {"record_layers": record_layers}, "example", None, 0)
    assert doctest.DocTestRunner(verbose=False).run(example) == (0, 3)
