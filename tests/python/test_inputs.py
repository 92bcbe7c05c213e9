"""Pictures, text and sound as inputs, against the same preparation done here with Pillow, tokenizers and NumPy."""

import json
import os
import subprocess
import sys
import wave

import numpy as np
import onnx
import pytest
from PIL import Image
from tokenizers import Tokenizer, models, pre_tokenizers, processors

import fuselens

MEAN, DEVIATION = [0.5, 0.4, 0.3], [0.2, 0.25, 0.3]
NORMALISED = {"do_normalize": True, "image_mean": MEAN, "image_std": DEVIATION}
WORDS = ["[UNK]", "[CLS]", "[SEP]", "[PAD]", "the", "café", "opens", "late"]
BICUBIC, BILINEAR = Image.Resampling.BICUBIC, Image.Resampling.BILINEAR


def save(path, graph, **weights):
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 17]> {graph}')
    model.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in weights.items())
    path.parent.mkdir(exist_ok=True)
    onnx.save(model, path)
    return path


@pytest.fixture
def seen(tmp_path):
    """What a model with these inputs gets in its first set. It lies in a subfolder, as on the Hugging Face hub."""

    def run(declared, inputs, **options):
        ports = [port.split() for port in declared.split(", ")]
        outputs = ", ".join(f"{kind} {name}_out" for kind, name in ports)
        nodes = " ".join(f"{name}_out = Identity({name})" for _, name in ports)
        model = save(tmp_path / "onnx/model.onnx", f"g ({declared}) => ({outputs}) {{ {nodes} }}")
        files = {f"{name}_out": tmp_path / f"{name}.npy" for _, name in ports}
        run.report = fuselens.values(model, inputs=inputs, save=files, **options)
        arrays = [np.load(file) for file in files.values()]
        return arrays if len(arrays) > 1 else arrays[0]

    return run


def settings(folder, name="preprocessor_config.json", **entries):
    (folder / name).write_text(json.dumps(entries))


def photograph(width=150, height=100, seed=0):
    pixels = np.random.default_rng(seed).integers(0, 256, (12, 16, 3), np.uint8)
    return Image.fromarray(pixels).resize((width, height), BICUBIC)


def saved(image, path, **options):
    path.parent.mkdir(exist_ok=True, parents=True)
    image.save(path, **options)
    return path


@pytest.mark.parametrize(
    ("entries", "size", "resample", "crop"),
    [
        ({"size": 32}, (32, 32), BILINEAR, None),
        ({"size": {"height": 120, "width": 170}, "resample": 3}, (170, 120), BICUBIC, None),
        ({"size": {"height": 25, "width": 50}, "resample": 0}, (50, 25), Image.Resampling.NEAREST, None),
        ({"size": 32, "crop_pct": 0.875, "resample": 3}, (54, 36), BICUBIC, (11, 2, 43, 34)),
        ({"size": {"shortest_edge": 80, "longest_edge": 90}, "do_pad": False}, (90, 60), BILINEAR, None),
        (
            {"size": 40, "do_center_crop": True, "crop_size": 44, "feature_extractor_type": "CLIPFeatureExtractor"},
            (60, 40),
            BILINEAR,
            (8, -2, 52, 42),
        ),
    ],
    ids=["square", "enlarged", "nearest", "resnet", "detector", "crop beyond the picture"],
)
def test_pictures_follow_the_settings_of_transformers(tmp_path, seen, entries, size, resample, crop):
    settings(tmp_path, **NORMALISED, **entries)
    want = (np.asarray(photograph().resize(size, resample).crop(crop)) / 255 - MEAN) / DEVIATION
    got = seen("float[batch,channels,height,width] pixel_values", saved(photograph(), tmp_path / "a.png"))
    assert got.shape == (1, 3, *want.shape[:2]) and np.abs(got[0].transpose(1, 2, 0) - want).mean() < 0.01


def test_pictures_follow_the_settings_of_timm(tmp_path, seen):
    timm = {"input_size": [3, 32, 32], "interpolation": "bicubic", "crop_pct": 0.8, "mean": MEAN, "std": DEVIATION}
    settings(tmp_path, "config.json", pretrained_cfg=timm)
    want = (np.asarray(photograph().resize((60, 40), BICUBIC).crop((14, 4, 46, 36))) / 255 - MEAN) / DEVIATION
    got = seen("float16[1,32,32,3] x", saved(photograph(), tmp_path / "a.webp", lossless=True))
    assert np.abs(got[0] - want).mean() < 0.01


def test_a_picture_is_turned_as_its_exif_says(tmp_path, seen):
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = photograph().transpose(Image.Transpose.ROTATE_90)
    file = saved(turned, tmp_path / "IMG 1.JPG", exif=exif, quality=100, subsampling=0)
    assert np.abs(seen("uint8[h,w,3] x", file, preprocess="bytes") - np.asarray(photograph(), float)).mean() < 1


@pytest.mark.parametrize(
    ("mode", "ending"), [("L", "png"), ("P", "png"), ("RGBA", "png"), ("LA", "png"), ("CMYK", "jpg")]
)
@pytest.mark.parametrize(("wanted", "channels"), [("RGB", 3), ("L", 1)])
def test_any_picture_gives_the_channels_that_pillow_gives(tmp_path, seen, mode, ending, wanted, channels):
    image = photograph().convert(mode)
    if "A" in mode:
        image.putalpha(photograph(seed=1).convert("L"))
    file = saved(image, tmp_path / f"a.{ending}")
    want = np.asarray(Image.open(file).convert(wanted), float).reshape(1, 100, 150, channels)
    assert np.abs(seen(f"float[1,h,w,{channels}] x", file, preprocess="bytes") - want).max() <= 1


def test_a_preset_follows_the_model_and_the_chosen_sizes(tmp_path, seen):
    file = saved(photograph(), tmp_path / "a.png")
    assert seen("float[n,3,h,w] x", file, preprocess="imagenet").shape == (1, 3, 224, 224)
    assert seen("float[n,3,48,w] x", file, preprocess="unit").shape == (1, 3, 48, 72)
    assert seen("float[n,3,h,w] x", file, preprocess="unit", dims={"h": 32, "w": 64}).shape == (1, 3, 32, 64)


def test_pictures_fill_a_fixed_batch(tmp_path, seen):
    files = [saved(photograph(8, 8, seed), tmp_path / f"photos/{seed}.png") for seed in range(5)]
    got = seen("float[2,8,8,3] x", tmp_path / "photos", preprocess="bytes")
    assert np.array_equal(got, [np.asarray(Image.open(file)) for file in files[:2]])
    assert seen.report.given_inputs.sets == 3


@pytest.mark.parametrize(
    ("entries", "options", "message"),
    [
        (None, {}, "--preprocess imagenet .* unit .* bytes"),
        (None, {"preprocess": "imagnet"}, "there is no “imagnet”"),
        ({"size": 16}, {}, "gives a picture of 16×16, and the input “x” is float32 1×3×8×8"),
        ({"size": 8, "do_thumbnail": True}, {}, "lacks the step “do_thumbnail”"),
        ({"size": 10**9}, {}, "no size of a picture"),
        ({"size": 8, "do_normalize": True}, {}, "preprocessor_config.json: key 'image_mean' not found"),
        ({"sampling_rate": 16000}, {}, "no settings for pictures"),
    ],
)
def test_nothing_is_guessed(tmp_path, seen, entries, options, message):
    if entries:
        settings(tmp_path, **entries)
    with pytest.raises(fuselens.Error, match=message):
        seen("float[1,3,8,8] x", saved(photograph(), tmp_path / "a.png"), **options)


def test_unreadable_files_are_named_and_the_rest_is_used(tmp_path, seen):
    folder = tmp_path / "photos"
    whole = saved(photograph(), folder / "cats/whole.jpg").read_bytes()
    saved(photograph(), folder / "dogs/really a png.jpeg", format="png")
    (folder / "cats/loop").symlink_to(folder)
    broken = {"half.jpg": whole[: len(whole) // 2], "empty.png": b"", "phone.heic": b"\0\0\0\x18ftypheic"}
    for name, content in {**broken, "labels.txt": b"cat", "._whole.jpg": b"macOS"}.items():
        (folder / name).write_bytes(content)
    seen("float[1,3,8,8] x", folder, preprocess="unit")
    given = seen.report.given_inputs
    assert given.sets == 2 and {os.path.basename(one.file) for one in given.unreadable} == set(broken)
    assert "3 files could not be read" in str(seen.report)
    with pytest.raises(fuselens.Error, match="half.jpg: it is damaged or cut off"):
        seen("float[1,3,8,8] x", folder / "half.jpg", preprocess="unit")


def test_many_pictures_need_no_more_memory_than_a_few(tmp_path):
    model = save(tmp_path / "m.onnx", "g (float[1,3,400,400] x) => (float[1,3,1,1] y) { y = GlobalAveragePool(x) }")

    def peak(count):
        for index in range(count):
            saved(photograph(8, 8, index), tmp_path / f"{count}/{index}.png")
        command = [sys.executable, "-m", "fuselens", "verify", model, model, "--min-cosine=0.9", "--preprocess=unit"]
        child = subprocess.Popen([*command, f"--input={tmp_path / str(count)}"], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        return usage.ru_maxrss * 1000

    assert peak(210) - peak(10) < 200 * 3 * 400 * 400 / 4


def tokenizer(folder, template="[CLS] $A [SEP]", limit=None):
    made = Tokenizer(models.WordLevel({word: k for k, word in enumerate(WORDS)}, "[UNK]"))
    made.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    made.post_processor = processors.TemplateProcessing(template, special_tokens=[("[CLS]", 1), ("[SEP]", 2)])
    made.enable_padding(length=20, pad_id=3)
    if limit:
        made.enable_truncation(limit)
    made.save(str(folder / "tokenizer.json"))


def text(folder, content):
    (folder / "a.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / "a.txt"


def test_masks_positions_and_token_types_follow_the_ids(tmp_path, seen):
    tokenizer(tmp_path)
    file = text(tmp_path, "\ufeff\r\nthe café opens\r\n  \r\nlate\r\n")
    names = ["input_ids", "attention_mask", "position_ids", "token_type_ids"]
    got = seen(", ".join(f"int64[batch,seq] {name}" for name in names), file)
    assert [one.tolist() for one in got] == [[[1, 4, 5, 6, 2]], [[1] * 5], [[0, 1, 2, 3, 4]], [[0] * 5]]
    assert seen.report.given_inputs.sets == 2


def test_text_is_padded_or_cut_to_the_length_that_the_model_takes(tmp_path, seen):
    tokenizer(tmp_path, limit=4)
    file = text(tmp_path, "the café opens")
    assert seen("int32[b,s] ids", file).tolist() == [[1, 4, 5, 2]]
    ids, mask = seen("int64[1,7] input_ids, bool[1,7] attention_mask", file)
    assert (ids.tolist(), mask.sum()) == ([[1, 4, 5, 6, 2, 3, 3]], 5)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_text_in_another_encoding_is_named(tmp_path, seen, encoding):
    tokenizer(tmp_path)
    with pytest.raises(fuselens.Error, match="a.txt: it is not in UTF-8"):
        seen("int64[b,s] ids", text(tmp_path, "the café".encode(encoding)))


def test_without_the_package_the_message_says_what_to_install(tmp_path):
    tokenizer(tmp_path)
    model = save(tmp_path / "m.onnx", "g (int64[b,s] ids) => (int64[b,s] y) { y = Neg(ids) }")
    command = [os.environ["FUSELENS_PROGRAM"], "values", model, "--input", text(tmp_path, "the")]
    done = subprocess.run(command, env={"PATH": str(tmp_path)}, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "python3 -m pip install tokenizers" in done.stderr


def test_the_worst_sentences_of_an_encoder_are_listed(tmp_path):
    tokenizer(tmp_path, template="$A")
    graph = "g (int64[b,s] input_ids) => (float[b,s,4] y) { y = Gather(table, input_ids) }"
    table = np.random.default_rng(0).standard_normal((8, 4), np.float32)
    changed = table.copy()
    changed[7] *= -1
    a, b = save(tmp_path / "a.onnx", graph, table=table), save(tmp_path / "b.onnx", graph, table=changed)
    worst = fuselens.verify(a, b, inputs=text(tmp_path, "the café\nthe café opens late\n\nlate")).worst_samples
    assert [(one.origin, one.text) for one in worst] == [
        ("a.txt, line 4", "late"),
        ("a.txt, line 2", "the café opens late"),
    ]


def decoder(path, cache_gain=1):
    """Its scores are those of the token, plus the sum of its cache. `cache_gain` distorts only the cache that it gives."""
    graph = """g (int64[batch,seq] input_ids, float[batch,past,8] past_0) => (float[batch,seq,8] logits, float[batch,total,8] present_0) {
        new = Gather(table, input_ids)
        kept = Mul(new, gain)
        present_0 = Concat <axis = 1> (past_0, kept)
        sum = ReduceSum(past_0, axes)
        logits = Add(new, sum) }"""
    table = np.random.default_rng(0).standard_normal((8, 8), np.float32)
    return save(path, graph, table=table, gain=np.float32(cache_gain), axes=np.array([1]))


def test_a_decoder_reads_running_text_on_its_own_cache(tmp_path):
    tokenizer(tmp_path, template="[CLS] $A")
    file = text(tmp_path, "the café\nopens late\n" * 100)
    result = fuselens.verify(decoder(tmp_path / "a.onnx"), decoder(tmp_path / "b.onnx", -1), inputs=file)
    top1 = next(one for one in result.measures if one.measure == "top1")
    assert (result.given_inputs.sets, top1.samples) == (2, 402) and 1 - 32 / 402 <= top1.value < 1
    worst = result.worst_samples[0]
    assert "the café opens late" in worst.text and worst.verdict.startswith(f"“{WORDS[worst.choices[0]]}”")


def test_a_fault_that_only_a_cache_shows_is_found_with_text(tmp_path):
    tokenizer(tmp_path)
    faulty = onnx.load(decoder(tmp_path / "b.onnx"))
    faulty.graph.node[-1].op_type = "Sub"
    assert (
        fuselens.verify(decoder(tmp_path / "a.onnx"), faulty, inputs=text(tmp_path, "the café")).proof.answer
        == "differs"
    )


def test_without_text_a_decoder_writes_its_own(tmp_path):
    result = fuselens.verify(decoder(tmp_path / "a.onnx"), decoder(tmp_path / "b.onnx", -1), min_top1=0.99)
    assert "text that the first model wrote" in str(result) and not result


def tone(path, seconds=1.0, rate=48000):
    times = np.arange(int(seconds * rate)) / rate
    left = np.sin(2 * np.pi * 440 * times) + np.sin(2 * np.pi * 3000 * times**2)
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, rate, 0, "NONE", ""))
        file.writeframes(np.round(16000 * np.stack([left, 0 * left], 1)).astype("<i2").tobytes())
    return np.round(16000 * left) / 2 / 32768


def test_sound_is_mixed_resampled_and_normalised(tmp_path, seen):
    settings(tmp_path, sampling_rate=16000, do_normalize=True)
    want = tone(tmp_path / "a.wav")[::3]
    got, mask = seen("float[batch,samples] input_values, int64[batch,samples] attention_mask", tmp_path / "a.wav")
    assert np.abs(got[0] - (want - want.mean()) / want.std())[200:-200].max() < 0.01 and mask.sum() == 16000


def test_a_long_sound_is_cut_to_the_length_that_the_model_takes(tmp_path, seen):
    settings(tmp_path, sampling_rate=8000)
    want = tone(tmp_path / "a.wav", rate=8000)
    got, rate = seen("float[n,3000,1] x, int64 sr", tmp_path / "a.wav")
    assert np.allclose(got[0, :, 0], want[:3000]) and rate == 8000
    assert seen.report.given_inputs.sets == 3


def test_whisper_gets_its_log_mel_spectrogram(tmp_path, seen):
    settings(tmp_path, feature_extractor_type="WhisperFeatureExtractor", sampling_rate=16000, chunk_length=2)
    padded = np.pad(np.pad(tone(tmp_path / "a.wav", rate=16000), (0, 16000)), 200, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, 400)[::160][:-1]
    power = np.abs(np.fft.rfft(frames * np.hanning(401)[:-1])) ** 2
    mels = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), 82)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * 6.4 ** ((mels - 15) / 27))
    filters = [
        np.interp(np.arange(201) * 40, edges[k : k + 3], [0, 2 / (edges[k + 2] - edges[k]), 0]) for k in range(80)
    ]
    bels = np.log10(np.maximum(filters @ power.T, 1e-10))
    want = (np.maximum(bels, bels.max() - 8) + 4) / 4
    assert np.abs(seen("float[batch,80,200] input_features", tmp_path / "a.wav")[0] - want).max() < 0.002


def test_pictures_and_text_go_side_by_side(tmp_path, seen):
    tokenizer(tmp_path)
    files = [saved(photograph(), tmp_path / "a.png"), text(tmp_path, "the\nlate")]
    pixels, ids = seen("float[n,3,8,8] pixel_values, int64[m,s] input_ids", files, preprocess="unit")
    assert pixels.max() <= 1 and ids.tolist() == [[1, 4, 2]] and seen.report.given_inputs.sets == 2


def test_an_input_is_named_where_several_could_take_a_file(tmp_path, seen):
    file = saved(photograph(8, 8), tmp_path / "a.png")
    with pytest.raises(fuselens.Error, match="as in left=a.png"):
        seen("float[1,8,8,3] left, float[1,8,8,3] right", file, preprocess="bytes")
    _, right = seen("float[1,8,8,3] left, float[1,8,8,3] right", {"right": file}, preprocess="bytes")
    assert np.array_equal(right[0], np.asarray(photograph(8, 8)))
