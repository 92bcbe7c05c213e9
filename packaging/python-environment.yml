# What builds the wheel, and tests the Python package on the oldest Python that it is for.
name: fuselens-python
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.10
  - hatchling
  - onnx
  - pip
  - pytest
