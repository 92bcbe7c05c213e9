#!/usr/bin/env bash
# add_onnx.sh ENVIRONMENT REQUIREMENTS: adds ONNX Runtime and libonnx, in the versions that REQUIREMENTS pins, to a new
# conda-forge environment.
set -euo pipefail

prefix=$1 requirements=$2
work=$prefix/add_onnx
PATH=$prefix/bin:$prefix/$(uname -m)-conda-linux-gnu/bin:$PATH

# keep_licence NAME VERSION LICENCE FILES...: bundle.sh ships these.
keep_licence() {
    install -D -m 644 -t "$prefix/share/added-licences/$1" "${@:4}"
    echo "$1 $2: $3" >>"$prefix/share/added-licences/README"
}

mkdir "$work"
cd "$work"
python -I -m pip download --quiet --no-deps --no-build-isolation --require-hashes --requirement "$requirements"
for archive in *; do cmake -E tar xf "$archive"; done

# The wheel has no headers. Those of conda-forge's older release stay, since each release serves all older versions of its API.
runtime=(onnxruntime/capi/libonnxruntime.so.*)
rm -r "$prefix"/lib/libonnxruntime* "$prefix/lib/cmake/onnxruntime"
install "${runtime[0]}" "$prefix/lib/libonnxruntime.so.1"
ln -s libonnxruntime.so.1 "$prefix/lib/libonnxruntime.so"
keep_licence onnxruntime "${runtime[0]#*.so.}" MIT onnxruntime/{LICENSE,ThirdPartyNotices.txt,Privacy.md}

cd onnx-*/
echo "==> Building libonnx $(<VERSION_NUMBER), which takes a few minutes" >&2
# By default, the shared library hides the printer of ONNX text.
sed -i '/set_target_properties(onnx PROPERTIES CXX_VISIBILITY_PRESET hidden)/d' CMakeLists.txt
cmake -S . -B build -G Ninja --log-level=ERROR -DCMAKE_{PREFIX_PATH,INSTALL_PREFIX}="$prefix" -DCMAKE_INSTALL_LIBDIR=lib \
    -DCMAKE_CXX_COMPILER="$prefix/bin/g++" -DCMAKE_BUILD_TYPE=Release -DCMAKE_VISIBILITY_INLINES_HIDDEN=ON \
    -DCMAKE_CXX_FLAGS_RELEASE="-O1 -DNDEBUG -fno-semantic-interposition" \
    -DCMAKE_SHARED_LINKER_FLAGS=-Wl,-Bsymbolic-functions -DCMAKE_INSTALL_MESSAGE=NEVER \
    -D{BUILD_SHARED_LIBS,ONNX_USE_PROTOBUF_SHARED_LIBS,ONNX_USE_UNITY_BUILD}=ON
cmake --build build --target install/strip
keep_licence libonnx "$(<VERSION_NUMBER)" Apache-2.0 LICENSE
rm -r "$work"
