"""Real inputs for published models, and what a smaller model loses on other inputs."""

import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import onnxruntime as ort

PIECE, PIECES = 256, 16
PHOTOS = {
    "given": ["astronaut.png", "chelsea.png", "rocket.jpg", "motorcycle_left.png"],
    "unseen": ["coffee.png", "motorcycle_right.png", "hubble_deep_field.jpg", "retina.jpg"],
}
Feed = dict[str, np.ndarray]


def sentences(text: str, count: int) -> str:
    found = re.split(r"(?<=\.) ", " ".join(text.split()))
    return "\n".join([line for line in found if re.fullmatch(r"[A-Z][\w ,.;()'-]{40,300}", line)][:count]) + "\n"


def write_inputs(folder: Path) -> None:
    """The tools get what is called `given`, and are judged on `unseen`. The texts come with Python and with Debian."""
    import published
    from PIL import Image

    folder.mkdir(exist_ok=True)
    licences = [Path("/usr/share/common-licenses", name).read_text() for name in ("GPL-3", "GFDL-1.3", "MPL-2.0")]
    (folder / "given.txt").write_text(sentences(" ".join(topics.values()), 440))
    (folder / "unseen.txt").write_text(sentences(" ".join(licences), 220))
    random = np.random.default_rng(0)
    with zipfile.ZipFile(published.wheel("scikit-image==0.25.2", folder)) as wheel:
        for part, names in PHOTOS.items():
            (folder / part).mkdir(exist_ok=True)
            for index in range(100):
                photo = Image.open(wheel.open(f"skimage/data/{names[index % len(names)]}")).convert("RGB")
                side = int(min(photo.size) * random.uniform(0.3, 1))
                left, top = (int(random.integers(size - side + 1)) for size in photo.size)
                crop = np.array(photo.crop((left, top, left + side, top + side)).resize((224, 224)))
                pixels = (crop / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
                np.savez(folder / part / f"{index}.npz", pixel_values=pixels.transpose(2, 0, 1)[None].astype("float32"))


def feeds(model: Path, inputs: Path) -> Iterator[Feed]:
    """A folder holds arrays. A text gives a sample for each line, or for a decoder pieces of running text."""
    from tokenizers import Tokenizer

    if inputs.is_dir():
        yield from (dict(np.load(path)) for path in sorted(inputs.glob("*.npz")))
        return
    tokenizer = Tokenizer.from_file(str(model.with_name("tokenizer.json")))
    tokenizer.no_padding()
    shapes = {value.name: value.shape for value in ort.InferenceSession(model).get_inputs()}
    cache = {name: np.zeros((1, dims[1], 0, dims[3]), np.float32) for name, dims in shapes.items() if "past" in name}
    if cache:
        rows = list(np.array(tokenizer.encode(inputs.read_text()).ids[: PIECE * PIECES]).reshape(PIECES, PIECE))
    else:
        rows = [np.array(tokenizer.encode(line).ids) for line in inputs.read_text().splitlines()]
    for ids in rows:
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(len(ids)),
        }
        yield cache | {name: numbers[None] for name, numbers in known.items() if name in shapes}


def log_softmax(scores: np.ndarray) -> np.ndarray:
    scores = scores - scores.max(-1, keepdims=True)
    return scores - np.log(np.exp(scores).sum(-1, keepdims=True))


def losses(model: Path, other: Path, unseen: Path) -> str:
    """As JSON: the cosine at the 5th percentile, and for class scores the mean divergence and the first choices kept."""
    sessions = [ort.InferenceSession(path) for path in (model, other)]
    outputs = [session.get_outputs()[0].name for session in sessions]  # Olive renames it
    rows = []
    for feed in feeds(model, unseen):
        want, got = (np.atleast_2d(one.run([output], feed)[0][0]) for one, output in zip(sessions, outputs))
        if len(want) == PIECE:  # as llama.cpp counts
            want, got = want[PIECE // 2 : -1], got[PIECE // 2 : -1]
        p, q = log_softmax(want), log_softmax(got)
        cosine = np.vdot(want, got) / np.linalg.norm(want) / np.linalg.norm(got)
        rows.append((cosine, (np.exp(p) * (p - q)).sum(-1).mean(), np.mean(p.argmax(-1) == q.argmax(-1))))
    cosines, divergences, kept = np.array(rows, float).T
    scores = {"kl": divergences.mean(), "top1": kept.mean()} if outputs[0] == "logits" else {}
    return json.dumps({"cosine": np.percentile(cosines, 5)} | scores)
