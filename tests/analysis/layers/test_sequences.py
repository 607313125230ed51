"""Recording models of sequences. The expected vectors come from each sequence run alone, without padding."""

import numpy as np
import pytest

from ibplane import analyze_layers, record_layers

pytestmark = pytest.mark.slow
torch = pytest.importorskip("torch")
nn, data, rnn = torch.nn, torch.utils.data, torch.nn.utils.rnn

LENGTHS = torch.tensor([8, 3, 5, 1, 8, 2, 7, 4, 6, 3, 5, 2, 4, 6, 1, 7, 5])
MASK = (torch.arange(8) < LENGTHS[:, None]).long()
IDS = torch.randint(1, 20, (17, 8), generator=torch.Generator().manual_seed(0)) * MASK
POOLS = {"mean": lambda one: one.mean(0), "first": lambda one: one[0], "last": lambda one: one[-1]}


def alone(run, pool):
    with torch.no_grad():
        return np.array([POOLS[pool](run(ids[None, :n])[0]) for ids, n in zip(IDS, LENGTHS, strict=True)])


class Encoder(nn.Module):
    def __init__(self, batch_first):
        super().__init__()
        self.embed, self.batch_first = nn.Embedding(20, 8), batch_first
        layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=batch_first)
        self.stack = nn.TransformerEncoder(layer, 2, enable_nested_tensor=batch_first)

    def forward(self, ids):
        turn = (lambda one: one) if self.batch_first else (lambda one: one.transpose(0, 1))
        return turn(self.stack(turn(self.embed(ids)), src_key_padding_mask=ids == 0))


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize("batch_first", [True, False])
def test_padding_is_left_out_where_batch_length_and_width_are_equal(batch_first, pool):
    model = Encoder(batch_first).eval()
    found = record_layers(model, IDS, ["embed", "stack.layers.1"], pool=pool, batch_size=8)
    with torch.enable_grad():
        expected = [
            POOLS[pool](model(ids[None, :n])[0]).detach() for ids, n in zip(IDS, LENGTHS, strict=True)
        ]
    assert found["stack.layers.1"] == pytest.approx(np.array(expected), abs=1e-5)
    assert found["embed"] == pytest.approx(alone(model.embed, pool), abs=1e-6)
    assert torch.backends.mha.get_fastpath_enabled()


def test_a_sequence_first_layer_is_not_taken_for_samples():
    with pytest.raises(ValueError, match="first axis; give pool="):
        record_layers(Encoder(False), IDS[:16], ["stack.layers.0"], batch_size=8)
    with pytest.warns(UserWarning, match="depends on the other rows"):
        record_layers(nn.LSTM(3, 4), torch.randn(8, 8, 3))


def test_a_bare_encoder_takes_its_mask_by_keyword_or_from_a_dataset():
    model = Encoder(True)
    x, expected = model.embed(IDS).detach(), record_layers(model, IDS, "stack", pool="mean")["stack"]
    forms = [
        {"src": x, "src_key_padding_mask": MASK == 0},
        (x, None, MASK == 0),
        data.TensorDataset(x, MASK == 0),
    ]
    for inputs in forms:
        assert record_layers(model.stack, inputs, pool="mean")["layers.1.norm2"] == pytest.approx(
            expected, abs=1e-5
        )
    assert record_layers(model.stack, forms[0], "layers.0", batch_size=5)["layers.0"].shape == (17, 8, 8)


@pytest.mark.parametrize(
    "mask", [MASK, MASK == 1, MASK == 0, MASK.float()], ids=["whole", "tokens", "padding", "float"]
)
def test_a_mask_of_the_models_own_is_read_either_way_round(mask):
    class Bag(nn.Embedding):
        def forward(self, ids, m=None):
            assert m is not None
            return super().forward(ids)

    found = record_layers(
        model := Bag(20, 3), data.TensorDataset(IDS, mask, LENGTHS % 2), pool="mean", batch_size=4
    )
    assert found["output"] == pytest.approx(alone(lambda ids: model(ids, 1), "mean"), abs=1e-6)


class Reader(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.lstm = nn.Embedding(20, 3), nn.LSTM(3, 4, batch_first=True)

    def packed(self, ids, lengths):
        return rnn.pack_padded_sequence(self.embed(ids), lengths, True, enforce_sorted=False)

    def forward(self, ids, lengths):
        return self.lstm(self.packed(ids, lengths))


@pytest.mark.parametrize("pool", POOLS)
def test_an_lstm_on_packed_sequences(pool):
    model = Reader()
    expected = alone(lambda ids: model.lstm(model.embed(ids))[0], pool)
    found = record_layers(model, data.TensorDataset(IDS, LENGTHS, LENGTHS % 2), pool=pool, batch_size=4)
    assert found["lstm"] == pytest.approx(expected, abs=1e-6)
    assert found["embed"] == pytest.approx(alone(model.embed, pool), abs=1e-6)
    packed = model.packed(IDS, LENGTHS)
    assert record_layers(model.lstm, packed, pool=pool, batch_size=4)["output"] == pytest.approx(
        expected, abs=1e-6
    )
    whole = rnn.pad_packed_sequence(model.lstm(packed)[0], True)[0].detach().numpy()
    assert record_layers(model.lstm, packed, batch_size=4)["output"] == pytest.approx(whole, abs=1e-6)


def test_any_sampler_that_shuffles_is_refused():
    class Backwards(data.Sampler):
        def __iter__(self):
            return iter([[3, 2], [1, 0]])

    rows, model = data.TensorDataset(IDS), nn.Embedding(20, 2)
    shuffled, ordered = (
        data.BatchSampler(kind(rows), 4, False) for kind in (data.RandomSampler, data.SequentialSampler)
    )
    for options in ({"sampler": shuffled, "batch_size": None}, {"batch_sampler": Backwards()}):
        with pytest.raises(ValueError, match="shuffles"):
            record_layers(model, data.DataLoader(rows, **options))
    with pytest.warns(UserWarning, match="another order"):
        record_layers(model, data.DataLoader(rows, sampler=[2, 0, 1]))
    found = record_layers(model, data.DataLoader(rows, None, sampler=ordered))["output"]
    assert np.array_equal(found, model(IDS).detach())


def test_a_compiled_model_that_has_run_already():
    model, x = nn.Sequential(nn.Linear(3, 4), nn.Tanh()), torch.randn(9, 3)
    compiled = torch.compile(model, backend="eager")
    with torch.no_grad():
        expected = model[0](x).numpy()
        compiled(x)
    assert record_layers(compiled, x)["0"] == pytest.approx(expected)
    assert record_layers(compiled, x, "_orig_mod.0")["_orig_mod.0"] == pytest.approx(expected)
    assert record_layers(nn.Sequential(compiled), x, "0.0")["0.0"] == pytest.approx(expected)


@pytest.mark.parametrize("pool", POOLS)
def test_bert_in_batches_of_any_padding_with_a_last_batch_of_one(pool):
    transformers = pytest.importorskip("transformers")
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    model = transformers.BertModel(transformers.BertConfig(vocab_size=20, **sizes)).eval()
    expected = alone(lambda ids: model(ids).last_hidden_state, pool)
    whole = {"input_ids": IDS, "attention_mask": MASK}
    ragged = [
        {name: part[at : at + 2, : LENGTHS[at : at + 2].max()] for name, part in whole.items()}
        for at in range(0, 17, 2)
    ]
    for inputs in (whole, ragged, data.TensorDataset(IDS, MASK), data.TensorDataset(IDS, MASK, LENGTHS % 2)):
        found = record_layers(model, inputs, pool=pool, batch_size=8)
        assert found["encoder.layer.0.output.LayerNorm"] == pytest.approx(expected, abs=1e-5)
    unpooled = record_layers(model, whole, batch_size=8)
    assert {len(values) for values in unpooled.values()} == {17}
    assert "embeddings.position_embeddings" not in unpooled


def test_a_very_wide_layer_points_to_pooling():
    with pytest.warns(UserWarning, match="5,000 units.*pool='mean'"):
        analyze_layers([(0, {"tokens": np.zeros((12, 50, 100))})], np.arange(12) % 2)


@pytest.mark.parametrize("channels", [5, 8])
def test_a_convolution_is_pooled_over_its_positions(channels):
    model = nn.Sequential(
        nn.ReLU(), nn.Conv1d(3, channels, 3, padding=1), nn.ReLU(), nn.MaxPool1d(2), nn.Tanh()
    )
    signals = torch.randn(17, 3, 8)
    layers = ["0", "1", "3", "4"] if channels == 8 else list("01234")
    found = record_layers(model, signals, layers, pool="mean")
    for name in layers:
        assert found[name] == pytest.approx(
            model[: int(name) + 1](signals).mean(2).detach().numpy(), abs=1e-6
        )
    if channels == 8:
        with pytest.raises(ValueError, match="8 channels and as many positions"):
            record_layers(model, signals, ["2"], pool="mean")


class Reshaping(nn.Module):
    def __init__(self, change):
        super().__init__()
        self.change = change

    def forward(self, values):
        return self.change(values)


@pytest.mark.parametrize(
    ("module", "axis"),
    [
        (nn.Upsample(scale_factor=3), 2),
        (nn.GLU(dim=1), 2),
        (Reshaping(lambda values: values[:, :, :-2]), 2),
        (Reshaping(lambda values: torch.cat([values, -values], 1)), 2),
        (Reshaping(lambda values: values[:, :, :-2].transpose(1, 2)), 1),
    ],
)
def test_the_positions_are_followed_through_a_change_of_shape(module, axis):
    model, signals = nn.Sequential(nn.Conv1d(3, 6, 3), module, nn.ReLU()), torch.randn(9, 3, 12)
    found = record_layers(model, signals, pool="mean")
    assert found["2"] == pytest.approx(model(signals).mean(axis).detach().numpy(), abs=1e-6)


def test_a_shape_that_keeps_neither_channels_nor_positions_is_refused():
    model = nn.Sequential(nn.Conv2d(1, 8, 3), nn.PixelShuffle(2))
    with pytest.raises(ValueError, match="which axis holds the channels"):
        record_layers(model, torch.randn(9, 1, 7, 7), pool="mean")


def test_a_model_whose_train_takes_no_mode_is_refused():
    class Model(nn.Linear):
        def train(self):
            return super().train()

    with pytest.raises(ValueError, match="must take the argument mode"):
        record_layers(Model(2, 2), torch.zeros(9, 2))


def test_an_image_is_pooled_over_both_axes():
    model, images = nn.Sequential(nn.Conv2d(1, 4, 3), nn.ReLU()), torch.randn(9, 1, 7, 7)
    found = record_layers(model, images, pool="mean")
    assert found["1"] == pytest.approx(model(images).mean((2, 3)).detach().numpy(), abs=1e-6)


class Translator(nn.Module):
    def __init__(self, padded):
        super().__init__()
        self.source, self.target, self.head = nn.Embedding(20, 8), nn.Embedding(20, 8), nn.Linear(8, 3)
        self.both, self.padded = nn.Transformer(8, 2, 1, 1, 16, batch_first=True), padded

    def forward(self, source, target):
        masks = {"src": source == 0, "memory": source == 0, "tgt": target == 0}
        masks = {f"{name}_key_padding_mask": masks[name] for name in self.padded}
        return self.head(self.both(self.source(source), self.target(target), **masks))


@pytest.mark.parametrize("padded", [("src", "memory", "tgt"), ("src", "memory"), ("tgt",)], ids=str)
@pytest.mark.parametrize("length", [8, 6])
def test_an_encoder_and_a_decoder_each_get_their_own_mask(padded, length):
    model, target = Translator(padded).eval(), IDS.flip(0)[:, :length]
    sources = ["both.encoder.layers.0.linear2", "both.encoder"]
    targets = ["both.decoder.layers.0.linear2", "both.decoder.layers.0", "both", "head"]
    if length == 6:
        sources, targets = ["source", *sources], ["target", *targets]
    else:
        with pytest.raises(ValueError, match="both fit it"):
            record_layers(model, (IDS, target), ["target"], pool="mean")
    whole = record_layers(model, (IDS, target), sources + targets)
    for name, found in record_layers(model, (IDS, target), sources + targets, pool="mean").items():
        ids, side = (IDS, "src") if name in sources else (target, "tgt")
        tokens = (ids != 0).numpy() | (side not in padded)
        expected = [row[own].mean(0) for row, own in zip(whole[name], tokens, strict=True)]
        assert found == pytest.approx(np.array(expected), abs=1e-5), name


def test_a_module_with_its_own_switch_of_mode_is_switched_and_restored():
    class Adapted(nn.Linear):
        noisy = True

        def train(self, mode=True):
            if self.noisy != mode:
                self.weight.data += -0.1 if mode else 0.1
            self.noisy = mode
            return super().train(mode)

        def forward(self, values):
            return super().forward(values) + self.noisy * torch.randn(len(values), 2)

    model, values = nn.Sequential(Adapted(3, 2)), torch.randn(9, 3)
    weight, before = model[0].weight, model[0].weight.clone()
    found = record_layers(model, values)["0"]
    assert (model[0].noisy, model[0].training, model[0].weight is weight) == (True, True, True)
    assert torch.equal(weight, before)
    assert found == pytest.approx(model.eval()(values).detach().numpy(), abs=1e-6)
