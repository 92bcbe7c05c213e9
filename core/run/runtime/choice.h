// Which runtime runs the models: the bundled ONNX Runtime, or the ONNX Runtime or OpenVINO of a user's Python.
//
// The choice is one setting of the process, like the locale, so that no check can forget it. A Runtime keeps the choice
// that held when it was made. Only the command line and the window's setting choose; no model or recipe can.
#pragma once

#include "core/base/progress.h"
#include "core/model/targets/releases.h"

#include <memory>
#include <string>
#include <vector>

namespace fuselens {

struct RuntimeChoice {
    using Ptr = std::shared_ptr<const RuntimeChoice>;

    /// A Python program or the folder of its environment. Empty for the bundled runtime.
    std::string python;
    /// "cpu", "cuda", ONNX Runtime's own name of a provider, or "openvino" for OpenVINO itself.
    std::string provider = "cpu";
    /// For one run. With 0, the runtime decides.
    int threads = 0;

    /// What the runtime says of itself, once it has been `started`.
    struct {
        std::string name = "ONNX Runtime";
        std::string version = Release::newest().name;
        std::string provider = "CPU";
    } about;

    static Ptr current();
    static void choose(Ptr choice);

    /// Starts the runtime once, and fills in `about`. Throws Error if it does not start, or lacks the provider.
    Ptr started(const Progress& progress = {}) const;
    /// The program and arguments of a runner.
    std::vector<std::string> command() const;

    /// "ONNX Runtime 1.20.1, CPU, 2 threads".
    std::string text() const;
    bool isOnnxRuntime() const { return about.name == "ONNX Runtime"; }
    bool isOnnxRuntimeOnCpu() const { return isOnnxRuntime() && about.provider == "CPU"; }
    /// The name of the built-in target that describes this runtime, if there is one, as in "ort-cuda".
    std::string targetName() const;
};

} // namespace fuselens
