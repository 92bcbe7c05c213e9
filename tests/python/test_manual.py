"""The manual's examples print what its pages show, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
TASKS = [
    "adding-a-fusion",
    "checking",
    "editing",
    "fusing",
    "inputs",
    "install",
    "optimizing",
    "recipes",
    "runtimes",
    "shrinking",
    "targets",
    "values",
]

FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
NUMBER = r"[-+]?\d+(?:\.\d+)?(?:e[-+]\d+)?"
# What depends on the machine and its load, with what stands in for it. Counts, names and shapes must be exact.
VARYING = [
    (rf", within {NUMBER}", ""),
    (r"Change: .* \(95% interval: .*\)", "Change: #"),
    (rf"{NUMBER} (µs|ms|s|bytes|kB|MB|GB|runs)\b", "#"),
    (rf"\b(cosine|noise|error|difference is|differs by|mean|min|max) {NUMBER}", r"\1 #"),
    (r"(?<![\w.])[-+]?\d+(\.\d+(e[-+]\d+)?|e[-+]\d+)\b(?!\.\d| or later)", "#"),
    (r" +", " "),
    (r"^ # #% .*", "# a row of a profile, whose order varies"),
]


def blocks(page, language):
    return [text for kind, text in FENCED.findall(page.read_text(encoding="utf-8")) if kind == language]


def masked(line):
    for pattern, replacement in VARYING:
        line = re.sub(pattern, replacement, line)
    return line.strip()


def agrees(shown, printed):
    """Whether the output is the one that is shown, in which a line of `…` stands for any number of lines."""
    lines = [masked(line) for line in shown.splitlines()]
    pattern = "".join(r"(?:.*\n)*?" if line == "…" else re.escape(line) + r"\n" for line in lines)
    return re.fullmatch(pattern, "".join(masked(line) + "\n" for line in printed.splitlines())) is not None


def replay(block, folder):
    """Runs the commands of a console block in one shell, and compares the output of each with the block's."""
    before, *parts = re.split(r"^\$ ((?:.*\\\n)*.*)\n", block, flags=re.MULTILINE)
    assert parts and not before, f"A console block starts with a command:\n{block}"
    commands, outputs = parts[::2], parts[1::2]
    script = 'python() { "$PYTHON" "$@"; }; fuselens() { python -m fuselens "$@"; }; exec 2>&1\n'
    script += "".join(f"{command}\nprintf '\\0%s\\0' $?\n" for command in commands)
    # Without a display, a command that would open the window fails and does not wait.
    environment = os.environ | dict.fromkeys(["DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"], "")
    environment |= {"PYTHON": sys.executable, "PYTHONPATH": str(ROOT / "python"), "ORT_DISABLE_TELEMETRY": "1"}
    results = subprocess.check_output(
        ["bash", "-c", script], cwd=folder, env=environment, stdin=subprocess.DEVNULL, encoding="utf-8"
    ).split("\0")
    for command, shown, printed, code in zip(commands, outputs, results[:-1:2], results[1::2], strict=True):
        # Exit code 3 is an answer, such as that a node cannot run.
        assert code in ("0", "3"), f"$ {command}\nended with {code}:\n{printed}"
        assert agrees(shown, printed), f"$ {command}\nThe page shows:\n{shown}\nIt printed:\n{printed}"


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """The anchors that GitHub gives to the page's headings. One that is repeated gets a number."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    names = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    return {f"{name}-{names[:i].count(name)}" if name in names[:i] else name for i, name in enumerate(names)}


@pytest.mark.parametrize(
    ("shown", "printed", "expected"),
    [
        ("a: 1.02 ms, cosine 1", "a: 979 µs, cosine 0.999999", True),
        ("same result, within 1e-06", "same result", True),
        ("a\n…\nd\n…", "a\nb\nc\nd", True),
        ("Nodes: 130 → 47", "Nodes: 130 → 48", False),
        ("needs 1.22 or later", "needs 1.23 or later", False),
        ("a", "a\nb", False),
        ("…\nb\n…\na", "a\nb", False),
    ],
)
def test_only_what_varies_is_excused(shown, printed, expected):
    assert agrees(shown, printed) == expected


def test_the_walkthrough_prints_what_it_shows(tmp_path):
    page = DOCS / "walkthrough.md"
    for script in blocks(page, "python"):
        name = re.match(r"# (\w+\.py)\n", script)
        assert name, f"A script starts with its name, in a comment:\n{script}"
        (tmp_path / name[1]).write_text(script, encoding="utf-8")
    for block in blocks(page, "console"):
        replay(block, tmp_path)
    assert (tmp_path / "fast.onnx").stat().st_size < (tmp_path / "model.onnx").stat().st_size / 3


@pytest.mark.parametrize("task", TASKS)
def test_the_first_example_of_a_task_prints_what_it_shows(task, tmp_path):
    (tmp_path / "resources").symlink_to(ROOT / "resources")
    replay(blocks(DOCS / f"{task}.md", "console")[0], tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_resolves(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []
