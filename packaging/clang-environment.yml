# What ./run lint, ./run format and ./run fuzz need beyond the build's environment.
name: fuselens-clang
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22
  - clangxx=22
  - compiler-rt=22
  - shellcheck=0.11
  - mypy=1
  - ruff=0
