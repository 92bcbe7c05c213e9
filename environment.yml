name: fuselens
channels:
  - conda-forge
  - nodefaults
dependencies:
  - qt6-main=6.12
  - libprotobuf=7.35
  - graphviz=14.1
  - onnxruntime-cpp=1.24.2=*cpu* # for its headers; packaging/onnx-requirements.txt has the runtime and libonnx
  - cli11=2
  - nlohmann_json=3
  - inja=3
  - miniz=3
  - eigen=5
  - utfcpp
  - libsndfile=1
  - soxr=0.1
  - cxx-compiler
  - gxx=15
  - cmake=4
  - ninja
  - pkg-config
  - ccache
  # These fetch those two.
  - python=3.12
  - pip
  - scikit-build-core
