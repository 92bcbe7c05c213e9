"""Gives the program as files what the caller has in memory. onnx and NumPy are imported only when that is needed."""

import copy
import itertools
import os
import shutil
import tempfile
import weakref
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

if TYPE_CHECKING:
    import onnx
    from numpy.typing import ArrayLike

File = str | os.PathLike[str]
Model = Union[File, "onnx.ModelProto"]
Arrays = Mapping[str, "ArrayLike"]
Inputs = Arrays | Mapping[str, File] | Sequence[Arrays | File] | File


def word_for(file: File) -> str:
    """A name that the program cannot take for a flag or a subcommand, and that outlasts a change of folder."""
    return str(Path(file).expanduser().absolute())


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # and not a forked worker
        shutil.rmtree(folder, ignore_errors=True)


class Files:
    """A temporary folder, which goes with the last result that needs it."""

    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="fuselens-"))
        self._numbers = itertools.count(1)
        self._sources: list[File] = []
        weakref.finalize(self, _remove, self._folder, os.getpid())

    def new(self, name: str) -> Path:
        folder = self._folder / str(next(self._numbers))
        folder.mkdir()
        return folder / name

    def model(self, model: Model | None) -> str:
        if isinstance(model, str | os.PathLike):
            self._sources.append(model)  # it may be a result, with a temporary file of its own
            return word_for(model)
        if model is None or not hasattr(model, "ir_version") or not hasattr(model, "SerializeToString"):
            raise TypeError(f"A model is a path or an onnx.ModelProto, and not a {type(model).__name__}.")
        import onnx

        path = self.new("model.onnx")
        if sum(len(tensor.raw_data) for tensor in model.graph.initializer) < 2**30:
            path.write_bytes(model.SerializeToString())
        else:
            # Protobuf ends at 2 GB, and this way of saving takes the weights out of the model that it is given.
            onnx.save(copy.deepcopy(model), path, save_as_external_data=True)
        return str(path)

    def array(self, array: "ArrayLike") -> str:
        import numpy

        path = self.new("array.npy")
        numpy.save(path, array, allow_pickle=False)
        return str(path)

    def inputs(self, inputs: Inputs) -> list[str]:
        """The values of --input. A dictionary of paths gives each file to the input that it names."""
        words: list[str] = []
        sets: list[Mapping[str, Any]] = []
        for item in [inputs] if isinstance(inputs, str | os.PathLike | Mapping) else inputs:
            if isinstance(item, str | os.PathLike):
                words.append(word_for(item))
                continue
            files = {name: one for name, one in item.items() if isinstance(one, str | os.PathLike)}
            words += [f"{name}={word_for(file)}" for name, file in files.items()]
            if len(files) < len(item) or not item:
                sets.append({name: one for name, one in item.items() if name not in files})
        return [*words, self._archives(sets)] if sets or not words else words

    def _archives(self, sets: Sequence[Arrays]) -> str:
        import numpy

        folder = self.new("inputs")
        folder.mkdir()
        for index, arrays in enumerate(sets):
            # numpy.savez would take an input named "file" for its own argument.
            with zipfile.ZipFile(folder / f"{index:06}.npz", "w") as archive:
                for name, array in arrays.items():
                    with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                        numpy.save(entry, array, allow_pickle=False)
        return str(folder)
