name: fuselens
channels:
  - conda-forge
  - nodefaults
dependencies:
  - qt6-main=6.12
  - libonnx=1.22
  - libprotobuf=7.35
  - graphviz=14.1
  - onnxruntime-cpp=1.24.2=*cpu*
  - cli11=2
  - nlohmann_json=3
  - libdeflate
  - cxx-compiler
  - gxx=15
  - cmake=4
  - ninja
  - pkg-config
  - ccache
