#!/usr/bin/env bash
# fuzz.sh BUILD_FOLDER SECONDS: seeds a corpus from our own small models and runs the fuzzer. Called by ./run fuzz.
set -euo pipefail

root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../..
corpus=$1/corpus
if [[ ! -d $corpus ]]; then
    mkdir "$corpus"
    for model in "$root"/tests/models/cases/*.onnxtxt; do
        "$root/build/bin/fuselens" fuse "$model" --only conv-batch-norm --no-verify --weights inside \
            -o "$corpus/$(basename "$model" txt)" >/dev/null
        grep -v '^#' "$model" >"$corpus/$(basename "$model")"
    done
    # Weights that are large enough to be skipped, inside the model and beside it.
    printf '<ir_version: 8, opset_import: ["" : 17]> g (float[n, 20] x) => (float[n, 20] y) <float[20, 20] w = {%s}>
        { t = Transpose(w) y = MatMul(x, t) }' "$(seq -s , 400)" >"$1/weights.onnxtxt"
    for form in inside beside; do
        "$root/build/bin/fuselens" fuse "$1/weights.onnxtxt" --weights $form -o "$corpus/$form.onnx" >/dev/null
    done
    echo '{"fuselens_recipe": 1, "steps": [{"target": "ort-cuda"}, {"keep_opset": true}, {"dimension": "batch", "size": 2},
        {"apply": [{"fusion": "quick-gelu", "at": "y"}]}, {"apply_all": ["gelu"]}]}' >"$corpus/recipe"
    for rules in "$root"/core/fuse/fusions/*.rule "$root"/tests/models/rules/*.rule; do
        sed '/^#/d; s/^rule /rule own-/' "$rules" >"$corpus/$(basename "$rules")"
    done
    cp "$root"/tests/models/inputs/*.npz "$root"/tests/models/npu.json "$corpus"
    # A space after the brace tells settings from a target.
    echo '{ "size": {"shortest_edge": 8}, "do_center_crop": true, "crop_size": 6, "resample": 3, "do_normalize": true,
        "rescale_factor": 0.5, "image_mean": [1, 2, 3], "image_std": [1, 2, 3]}' >"$corpus/pictures"
    echo '{ "sampling_rate": 8000, "do_normalize": true, "feature_extractor_type": "Wav2Vec2FeatureExtractor"}' >"$corpus/sounds"
    printf "\x93NUMPY\x01\x00\x3b\x00{'descr': '<i2', 'fortran_order': True, 'shape': (2, 3), }\nabcdefghijkl" >"$corpus/array"
fi
# Words for the text: the operators that have a shape rule, and numbers at the edges.
{
    grep -ohE '"[A-Z][A-Za-z]+"' "$root"/core/model/operators/*.cpp
    printf '"%s"\n' let match given where emit if hallmark casts 'scalar(' 'constant(' 'matched(' acme.Op '|' _
    printf '"%s"\n' 0 -1 1e38 2147483647 9223372036854775807 -9223372036854775808
} | sort -u >"$1/dictionary"
# An export waits for the disk, unless that is memory.
TMPDIR=/dev/shm ASAN_OPTIONS=detect_leaks=0 exec "$1/tests/fuselens-fuzz" "$corpus" -max_total_time="$2" -max_len=16384 \
    -dict="$1/dictionary" -timeout=10 -artifact_prefix="$1/"
