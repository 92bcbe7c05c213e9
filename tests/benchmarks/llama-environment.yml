# A peer of `shrink`. It needs another release of MKL than PyTorch does, so it has an environment of its own.
name: fuselens-llama
channels:
  - conda-forge
  - nodefaults
dependencies:
  - llama.cpp=9222=cpu*
