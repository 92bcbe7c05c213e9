"""optimizers.py RECIPE MODEL OUT [INPUTS]: makes a faster model with another tool, in as few lines as its manual needs.

It prints how many lines that takes. They leave out `feeds`, which turns the user's files into arrays.
"""

import inspect
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from shrinking import Feed, feeds


def ort_dynamic(model: Path, out: Path, _given: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic

    quantize_dynamic(model, out, per_channel=True, reduce_range=True)


def ort_fused_dynamic(model: Path, out: Path, _given: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    optimize_model(str(model), "bert", opt_level=0).save_model_to_file(str(out))
    quantize_dynamic(out, out, per_channel=True, reduce_range=True, extra_options={"DefaultTensorType": 1})


def ort_static(model: Path, out: Path, given: Path) -> None:
    from onnxruntime import quantization

    class Reader(quantization.CalibrationDataReader):
        sets = feeds(model, given)

        def get_next(self) -> Feed | None:
            return next(self.sets, None)

    codes = quantization.QuantType.QUInt8
    quantization.quantize_static(model, out, Reader(), per_channel=True, reduce_range=True, activation_type=codes)


def ort_int4(model: Path, out: Path, _given: Path) -> None:
    import onnx
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    quantiser = MatMulNBitsQuantizer(onnx.load(model), block_size=32, is_symmetric=True, accuracy_level=4)
    quantiser.process()
    onnx.save(quantiser.model.model, out)


def olive(out: Path, *words: object) -> None:
    """Without the variable CI, Olive reports its start to Microsoft even with its telemetry off."""
    import onnx

    with tempfile.TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("olive"), *words, "-o", "made"]
        quiet = os.environ | {"CI": "true", "OLIVE_DISABLE_TELEMETRY": "1"}
        subprocess.run([str(word) for word in command], cwd=folder, env=quiet, check=True)
        made = next(Path(folder, "made").rglob("*.onnx"))
        if list(made.parent.glob("*.data")):
            onnx.save(onnx.load(made), out)
        else:
            shutil.move(made, out)


def olive_exact(model: Path, out: Path, _given: Path) -> None:
    olive(out, "optimize", "-m", model)


def olive_int8(model: Path, out: Path, _given: Path) -> None:
    olive(out, "quantize", "-m", model, "--implementation", "ort", "--precision", "int8")


def olive_int4(model: Path, out: Path, _given: Path) -> None:
    olive(out, "optimize", "-m", model, "--precision", "int4")


if __name__ == "__main__":
    recipe = globals()[sys.argv[1]]
    recipe(Path(sys.argv[2]), Path(sys.argv[3]), Path(sys.argv[-1]))
    print("\n", sum(bool(line.strip()) for line in inspect.getsourcelines(recipe)[0][1:]))
