"""A graph for each form that core/model/targets/ort-cpu.json calls slow, with the fusion that makes or avoids it."""

RELEASES = ["1.22.1", "1.24.2", "1.28.0", "1.29.0", "1.30.0", "1.32.0"]
RESIDUAL = "float[1,128,384] x, float[1,128,384] skip"
NONE = "float unused = {0}"
# The fusion, then a graph as in simplifications.py.
GRAPHS = {
    "Add and layer norm, 128×384": (
        "sum-before-norm",
        (RESIDUAL, NONE, "s = Add(x, skip) y = LayerNormalization(s, w384, w384)"),
    ),
    "Sum and layer norm, 128×384": (
        "skip-layer-norm",
        (RESIDUAL, NONE, "s = Sum(x, skip) y = LayerNormalization(s, w384, w384)"),
    ),
    "Add and RMS norm, 128×384": (
        "skip-layer-norm",
        (RESIDUAL, NONE, "s = Add(x, skip) y = SimplifiedLayerNormalization(s, w384)"),
    ),
    "two tables and a layer norm, 128×384": (
        "embed-layer-norm",
        (
            "int64[1,128] x, int64[1,128] places",
            NONE,
            "a = Gather(w1000x384, x) b = Gather(w512x384, places) s = Sum(a, b) y = LayerNormalization(s, w384, w384)",
        ),
    ),
    "layer norm over 8 channels of 128×128": (
        "layer-norm-nchw",
        (
            "float[1,8,128,128] x",
            "float eps = {1e-5}",
            """m = ReduceMean <axes = [1]> (x) d = Sub(x, m) p = Mul(d, d) v = ReduceMean <axes = [1]> (p)
            e = Add(v, eps) r = Sqrt(e) n = Div(d, r) s = Mul(n, w8x1x1) y = Add(s, w8x1x1)""",
        ),
    ),
    "depthwise Conv, 31 taps on 256×300": (
        "conv-2d",
        ("float[1,256,300] x", NONE, "y = Conv <group = 256, pads = [15,15]> (x, w256x1x31)"),
    ),
    "Conv, 7 taps on 32×7,000": (
        "conv-2d",
        ("float[1,32,7000] x", NONE, "y = Conv <dilations = [3], pads = [9,9]> (x, w32x32x7)"),
    ),
    "Conv with 3 filters, 3×3 on 64×128×128": (
        "widen-conv",
        ("float[1,64,128,128] x", NONE, "y = Conv <pads = [1,1,1,1]> (x, w3x64x3x3)"),
    ),
    "Conv with 1 filter, 256 taps on 44,100": (
        "widen-conv",
        ("float[1,1,1,44100] x", NONE, "y = Conv <strides = [1,2]> (x, w1x1x1x256)"),
    ),
    "Mul and Add between Convs, 64×56×56": (
        "scale-as-batch-norm",
        (
            "float[1,64,56,56] x",
            NONE,
            """a = Conv(x, w64x64x1x1) b = Relu(a) c = Mul(b, w64x1x1) d = Add(c, w1x64x1x1)
            y = Conv <group = 64, pads = [1,1,1,1]> (d, w64x1x3x3)""",
        ),
    ),
    "Softmax over 16 of 16×4×8,400": ("inner-softmax", ("float[1,16,4,8400] x", NONE, "y = Softmax <axis = 1> (x)")),
    "STFT, frames of 512": (
        "stft-as-conv",
        ("float[1,48000,1] x", "int64 step = {128}", "y = STFT(x, step, w512)"),
    ),
}
