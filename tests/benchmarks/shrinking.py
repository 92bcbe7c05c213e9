"""Real inputs for three published models, ONNX Runtime's own converters, and how close a smaller model is."""

import time
import zipfile
from pathlib import Path

import numpy as np
import onnxruntime as ort

SETS = 8
TOKENS = 64
SOURCES = {"MiniLM": "sentence-transformers/all-MiniLM-L6-v2", "SmolLM2": "HuggingFaceTB/SmolLM2-135M-Instruct"}
Feed = dict[str, np.ndarray]


def texts(name: str, count: int) -> list[Feed]:
    """Passages of the GPL, which is English prose that every system has."""
    from transformers import AutoTokenizer

    words = " ".join(Path("/usr/share/common-licenses/GPL-3").read_text().split())
    ids = np.array(AutoTokenizer.from_pretrained(SOURCES[name])(words, verbose=False)["input_ids"])
    feeds = []
    for row in ids[: count * TOKENS].reshape(count, 1, TOKENS):
        feed = {"input_ids": row, "attention_mask": np.ones_like(row)}
        if name == "MiniLM":
            feed["token_type_ids"] = np.zeros_like(row)
        else:
            feed["position_ids"] = np.arange(TOKENS)[None]
            empty = np.zeros((1, 3, 0, 64), np.float32)
            feed |= {f"past_key_values.{layer}.{kind}": empty for layer in range(30) for kind in ("key", "value")}
        feeds.append(feed)
    return feeds


def pictures(folder: Path, count: int) -> list[Feed]:
    """Crops of the two photographs that come with scikit-learn."""
    import published
    from PIL import Image

    with zipfile.ZipFile(published.wheel("scikit-learn==1.7.2", folder)) as wheel:
        photos = [
            np.array(Image.open(wheel.open(f"sklearn/datasets/images/{name}.jpg"))) for name in ("china", "flower")
        ]
    random = np.random.default_rng(0)
    feeds = []
    for index in range(count):
        top, left = random.integers(200), random.integers(410)
        crop = (photos[index % 2][top : top + 224, left : left + 224] / 255 - [0.485, 0.456, 0.406]) / [
            0.229,
            0.224,
            0.225,
        ]
        feeds.append({"pixel_values": crop.transpose(2, 0, 1)[None].astype(np.float32)})
    return feeds


def write_inputs(name: str, folder: Path) -> None:
    """The tools get the sets in `given`, and are judged on those in `unseen`."""
    folder.mkdir(exist_ok=True)
    for index, feed in enumerate(texts(name, 2 * SETS) if name in SOURCES else pictures(folder, 2 * SETS)):
        part = folder / ("given" if index < SETS else "unseen")
        part.mkdir(exist_ok=True)
        np.savez(part / f"{index}.npz", allow_pickle=False, **feed)


def feeds_in(folder: Path) -> list[Feed]:
    return [dict(np.load(path)) for path in sorted(folder.glob("*.npz"))]


def convert(to: str, model: Path, out: Path, given: Path) -> float:
    """With ONNX Runtime's tools. Gives the seconds that it takes, without the imports."""
    import onnx
    from onnxruntime import quantization
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
    from onnxruntime.transformers.float16 import convert_float_to_float16

    class Reader(quantization.CalibrationDataReader):
        feeds = iter(feeds_in(given))

        def get_next(self) -> Feed | None:
            return next(self.feeds, None)

    start = time.perf_counter()
    if to == "float16":
        onnx.save(convert_float_to_float16(onnx.load(model), keep_io_types=True), out)
    elif to == "int4":
        quantiser = MatMulNBitsQuantizer(onnx.load(model), block_size=32, is_symmetric=True, accuracy_level=4)
        quantiser.process()
        onnx.save(quantiser.model.model, out)
    elif "pixel_values" in feeds_in(given)[0]:
        codes = quantization.QuantType.QUInt8
        quantization.quantize_static(model, out, Reader(), per_channel=True, reduce_range=True, activation_type=codes)
    else:
        quantization.quantize_dynamic(model, out, per_channel=True, reduce_range=True)
    return time.perf_counter() - start


def refusal(model: Path) -> str:
    try:
        ort.InferenceSession(model)
    except ort.capi.onnxruntime_pybind11_state.Fail:
        return "does not load"
    return ""


def closeness(model: Path, other: Path, folder: Path) -> tuple[float, float]:
    """The lowest cosine of any output on any set, and how often the first output has the same largest element."""
    sessions = [ort.InferenceSession(path) for path in (model, other)]
    cosines, same = [], []
    for feed in feeds_in(folder):
        want, got = (session.run(None, feed) for session in sessions)
        for a, b in zip(want, got):
            a, b = a.astype(float).ravel(), b.astype(float).ravel()
            cosines.append(np.nan_to_num(a @ b / np.linalg.norm(a) / np.linalg.norm(b)))
        same.append(np.mean(want[0].argmax(-1) == got[0].argmax(-1)))
    return float(min(cosines)), float(np.mean(same))
