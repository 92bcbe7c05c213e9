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
  - pillow
  - pytest
  # The scripts of docs/walkthrough.md need these. The graph that the page shows depends on the exporter's version.
  - pytorch-cpu=2.10
  - onnxscript=0.5.6
  - onnx-ir=0.1.12
  - onnxruntime=1.24.2=*cpu*
  # Fuselens turns text into tokens with this.
  - tokenizers
  # test_runtimes.py runs models in that ONNX Runtime, and in this.
  - pip:
      - openvino==2026.4.1
