"""Only where there is a GPU: a model and its data on different devices give the CPU's numbers."""

import copy

import numpy as np
import pytest

from ibplane import analyze_layers, record_layers

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")

from tests.analysis.layers.test_sequences import IDS, LENGTHS, MASK, Encoder, Reader  # noqa: E402


def bert():
    from transformers import BertConfig, BertModel

    return BertModel(BertConfig(vocab_size=20, hidden_size=24, num_hidden_layers=2, intermediate_size=8))


MODELS = {
    "bert": (bert, (IDS, MASK)),
    "encoder": (lambda: Encoder(True), (IDS,)),
    "sequence first": (lambda: Encoder(False), (IDS,)),
    "lstm": (Reader, (IDS, LENGTHS)),
}


@pytest.mark.parametrize(("of_model", "of_data"), [("cuda", "cpu"), ("cpu", "cuda"), ("cuda", "cuda")])
@pytest.mark.parametrize("pool", ["mean", "last"])
@pytest.mark.parametrize("name", MODELS)
def test_any_pair_of_devices(name, pool, of_model, of_data):
    make, inputs = MODELS[name]
    expected = record_layers(model := make(), inputs, pool=pool)
    model, inputs = copy.deepcopy(model).to(of_model), tuple(part.to(of_data) for part in inputs)
    state = torch.cuda.get_rng_state()
    for given in (inputs, torch.utils.data.TensorDataset(*inputs)):
        found = record_layers(model, given, pool=pool, batch_size=8)
        assert found.keys() == expected.keys()
        for layer, values in found.items():
            assert values == pytest.approx(expected[layer], abs=2e-3)
    assert torch.equal(torch.cuda.get_rng_state(), state)


def test_half_precision_a_compiled_model_and_a_packed_input():
    expected = record_layers(model := Encoder(True), IDS, "stack", pool="mean")["stack"]
    compiled = torch.compile(model.cuda())
    compiled(IDS.cuda())
    assert record_layers(compiled, IDS, "stack", pool="mean")["stack"] == pytest.approx(expected, abs=2e-3)
    assert record_layers(model.bfloat16(), IDS, "stack", pool="mean")["stack"] == pytest.approx(
        expected, abs=0.1
    )
    packed = (reader := Reader()).packed(IDS, LENGTHS)
    expected = record_layers(reader.lstm, packed, pool="last")["output"]
    assert record_layers(reader.lstm.cuda(), packed, pool="last")["output"] == pytest.approx(
        expected, abs=2e-3
    )


def test_tensors_on_a_gpu_are_analysed():
    bits = torch.randint(2, (400, 6), device="cuda")
    found = analyze_layers([(0, {"h": bits * 0.5})], bits[:, 0], inputs=bits, repeats="draws")
    assert np.allclose([found.input_bits, found.relevance.item()], [6, 1], atol=0.05)
