"""A model and its data may differ in device and in precision, and still give the CPU's numbers.

Without a GPU, the "meta" device stands in for one: it holds no values, but refuses tensors of another device.
The tests that need values use the GPU if there is one, and otherwise vary the precision alone.
"""

import copy

import numpy as np
import pytest

from ibplane import analyze_layers, record_layers

pytestmark = pytest.mark.slow
torch = pytest.importorskip("torch")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

from tests.analysis.layers.test_sequences import IDS, LENGTHS, MASK, Encoder, Reader  # noqa: E402


class Elsewhere(torch.nn.Module):
    """Its weights are on another device. It notes where its arguments are, and answers on the CPU."""

    def __init__(self):
        super().__init__()
        self.lstm, self.seen = torch.nn.LSTM(3, 4, device="meta", dtype=torch.float16), set()

    def forward(self, values, lengths, attention_mask=None):
        if isinstance(values, torch.nn.utils.rnn.PackedSequence):
            assert (values.batch_sizes.device.type, values.sorted_indices.device.type) == ("cpu", "meta")
            values = values.data
        self.seen.add(tuple((one.device.type, one.dtype) for one in (values, lengths, attention_mask)))
        return lengths[:, None].float()


@pytest.mark.parametrize("form", ["tensors", "arrays", "packed", "dataset"])
def test_inputs_go_to_the_models_device_and_precision_but_lengths_stay_on_the_cpu(form):
    model, values = Elsewhere(), torch.ones(17, 8, 3)
    packed = torch.nn.utils.rnn.pack_padded_sequence(values, LENGTHS, True, enforce_sorted=False)
    inputs = {
        "tensors": (values, LENGTHS, MASK),
        "arrays": {"values": values.numpy(), "lengths": LENGTHS.numpy(), "attention_mask": MASK.numpy()},
        "packed": (packed, LENGTHS, MASK),
        "dataset": torch.utils.data.TensorDataset(values, LENGTHS, MASK, LENGTHS % 2),
    }[form]
    found = record_layers(model, inputs, {"out": model}, batch_size=8)
    assert model.seen == {(("meta", torch.float16), ("cpu", torch.int64), ("meta", torch.int64))}
    assert found["out"].ravel().tolist() == LENGTHS.tolist()
    assert (values.device.type, values.dtype) == ("cpu", torch.float32)


def test_a_model_in_a_precision_that_numpy_lacks():
    expected = record_layers(model := Encoder(True), IDS, "stack", pool="mean")["stack"]
    found = record_layers(model.bfloat16(), IDS, "stack", pool="mean")["stack"]
    assert found == pytest.approx(expected, abs=0.1)


def bert():
    from transformers import BertConfig, BertModel

    return BertModel(BertConfig(vocab_size=20, hidden_size=24, num_hidden_layers=2, intermediate_size=8))


MODELS = {
    "bert": (bert, (IDS, MASK)),
    "encoder": (lambda: Encoder(True), (IDS,)),
    "sequence first": (lambda: Encoder(False), (IDS,)),
    "lstm": (Reader, (IDS, LENGTHS)),
}


PLACES = sorted({(DEVICE, "cpu"), ("cpu", DEVICE), (DEVICE, DEVICE)})


@pytest.mark.parametrize(("of_model", "of_data"), PLACES)
@pytest.mark.parametrize("pool", ["mean", "last"])
@pytest.mark.parametrize("name", MODELS)
def test_a_model_in_double_precision_on_any_pair_of_devices(name, pool, of_model, of_data):
    make, inputs = MODELS[name]
    expected = record_layers(model := make(), inputs, pool=pool)
    model, inputs = (
        copy.deepcopy(model).to(of_model, torch.float64),
        tuple(part.to(of_data) for part in inputs),
    )
    generator = torch.cuda if DEVICE == "cuda" else torch
    state = generator.get_rng_state()
    for given in (inputs, torch.utils.data.TensorDataset(*inputs)):
        found = record_layers(model, given, pool=pool, batch_size=8)
        assert found.keys() == expected.keys()
        for layer, values in found.items():
            assert values == pytest.approx(expected[layer], abs=2e-3)
    assert torch.equal(generator.get_rng_state(), state)


def test_half_precision_a_compiled_model_and_a_packed_input():
    expected = record_layers(model := Encoder(True), IDS, "stack", pool="mean")["stack"]
    compiled = torch.compile(model.to(DEVICE), backend="eager")
    compiled(IDS.to(DEVICE))
    assert record_layers(compiled, IDS, "stack", pool="mean")["stack"] == pytest.approx(expected, abs=2e-3)
    assert record_layers(model.bfloat16(), IDS, "stack", pool="mean")["stack"] == pytest.approx(
        expected, abs=0.1
    )
    packed = (reader := Reader()).packed(IDS, LENGTHS)
    expected = record_layers(reader.lstm, packed, pool="last")["output"]
    assert record_layers(reader.lstm.to(DEVICE), packed, pool="last")["output"] == pytest.approx(
        expected, abs=2e-3
    )


def test_tensors_on_any_device_are_analysed():
    bits = torch.randint(2, (400, 6), device=DEVICE, generator=torch.Generator(DEVICE).manual_seed(0))
    found = analyze_layers([(0, {"h": bits * 0.5})], bits[:, 0], inputs=bits, repeats="draws")
    assert np.allclose([found.input_bits, found.relevance.item()], [6, 1], atol=0.05)
