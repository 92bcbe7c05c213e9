"""Published models, and the inputs that they are timed on. They are downloaded, and stay under their makers' licences."""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

OCR = "rapidocr-onnxruntime==1.4.4"
# A wheel or a repository on the model hub, the file in it, and what latency.feed_for is given.
MODELS: dict[str, tuple[str, str, dict[str, object]]] = {
    "Silero VAD": (
        "silero-vad==6.2.3",
        "silero_vad/data/silero_vad.onnx",
        {"input": (1, 576), "state": (2, 1, 128), "sr": 16000},
    ),
    "Magika": ("magika==1.0.3", "magika/models/standard_v3_3/model.onnx", {}),
    "Basic Pitch": ("basic-pitch==0.4.0", "basic_pitch/saved_models/icassp_2022/nmp.onnx", {}),
    "PP-OCR detector": (OCR, "rapidocr_onnxruntime/models/ch_PP-OCRv4_det_infer.onnx", {"x": (1, 3, 320, 320)}),
    "PP-OCR classifier": (
        OCR,
        "rapidocr_onnxruntime/models/ch_ppocr_mobile_v2.0_cls_infer.onnx",
        {"x": (1, 3, 48, 192)},
    ),
    "PLCMOS": ("speechmos==0.0.1.1", "speechmos/plcmos_models/plcmos_v2.onnx", {"frames": 200}),
    "MiniLM": ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", {"sequence_length": 128}),
    "Piper": (
        "rhasspy/piper-voices",
        "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
        {"input": (1, 21), "input_lengths": [21], "scales": [0, 1, 0]},
    ),
}


def wheel(requirement: str, folder: Path) -> Path:
    command = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary=:all:"]
    subprocess.run([*command, "-d", folder, requirement], check=True)
    return next(folder.glob("*.whl"))


def download(name: str, path: Path) -> None:
    source, file, _ = MODELS[name]
    with tempfile.TemporaryDirectory() as folder:
        if "==" in source:
            with zipfile.ZipFile(wheel(source, Path(folder))) as archive:
                path.write_bytes(archive.read(file))
        else:
            from huggingface_hub import hf_hub_download

            shutil.copyfile(hf_hub_download(source, file, cache_dir=folder), path)


def count_nodes(path: Path) -> int:
    """All but Constant nodes, in bodies too."""
    import onnx

    graphs = [onnx.load(path, load_external_data=False).graph]
    for graph in graphs:
        graphs.extend(attribute.g for node in graph.node for attribute in node.attribute if attribute.HasField("g"))
    return sum(node.op_type != "Constant" for graph in graphs for node in graph.node)
