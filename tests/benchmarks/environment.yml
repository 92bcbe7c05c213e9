# What makes the benchmark's models, and the peers that it runs.
name: fuselens-benchmarks
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch-cpu=2.10
  - transformers=4.57
  - diffusers
  - onnx
  - onnxscript
  - nodejs
  - pip
  - pip:
      - gguf
      - netron
      - onnxruntime==1.32.0
      - onnxslim
      - onnxsim
      - optimum-onnx==0.1.0
