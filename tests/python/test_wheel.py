"""The wheel, as pip builds and installs it."""

import json
import subprocess
import sys
import venv

import pytest


def run(*words, **environment):
    """With nothing of this process's environment."""
    done = subprocess.run(words, cwd="/", env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip = [sys.executable, "-m", "pip", "wheel", "--no-build-isolation", "--no-index", "--wheel-dir", folder, root]
    subprocess.run(pip, check=True)
    return next(folder.iterdir())


@pytest.fixture(scope="module")
def programs(wheel, tmp_path_factory):
    """The folder `bin` of an environment that has nothing but the wheel."""
    folder = tmp_path_factory.mktemp("a clean place")
    venv.create(folder, symlinks=True)
    run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--no-index", wheel)
    return folder / "bin"


def test_it_is_for_any_python_and_small_enough(wheel):
    assert "-py3-none-manylinux_" in wheel.name and wheel.stat().st_size <= 100e6


def test_the_command_fuses_and_draws(programs, bert, tmp_path):
    report = json.loads(run(programs / "fuselens", "fuse", bert, "-o", tmp_path / "out.onnx", "--json"))
    assert report["whole_model"]["answer"] == "same"
    run(programs / "fuselens", "render", bert, "-o", tmp_path / "out.png")
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_the_package_needs_neither_onnx_nor_numpy(programs, bert):
    script = f"import fuselens; print(fuselens.verify({str(bert)!r}, fuselens.fuse({str(bert)!r})).proof.answer)"
    assert run(programs / "python", "-c", script) == "same\n"
    packages = next(programs.parent.glob("lib/*/site-packages"))
    assert {path.name.split("-")[0] for path in packages.iterdir()} == {"fuselens"}
    assert (packages / "fuselens/py.typed").exists()


def test_other_copies_of_its_libraries_are_ignored(programs, bert, tmp_path):
    """PyQt, OpenCV and conda point these variables at their own."""
    bundle = next(programs.parent.glob("lib/*/site-packages/fuselens/bundle"))
    for library in bundle.rglob("*.so*"):
        (tmp_path / library.name).write_text("This is no library. " * 100)
    names = ("LD_LIBRARY_PATH", "QT_PLUGIN_PATH", "QT_QPA_PLATFORM_PLUGIN_PATH")
    foreign = dict.fromkeys(names, str(tmp_path))
    report = json.loads(run(programs / "fuselens", "fuse", bert, "-o", tmp_path / "out.onnx", "--json", **foreign))
    assert report["whole_model"]["answer"] == "same"
    run(programs / "fuselens", "render", bert, "-o", tmp_path / "out.svg", **foreign)
