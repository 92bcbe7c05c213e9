// Loaded ahead of ONNX Runtime, this takes the first call to it, and ends the process before that library does
// anything.
#include <cstdlib>
#include <string_view>

// NOLINTNEXTLINE(readability-identifier-naming): ONNX Runtime's name
extern "C" void OrtGetApiBase() {
    const char* const setting = std::getenv("ORT_DISABLE_TELEMETRY");
    std::_Exit(setting && std::string_view(setting) == "1" ? 41 : 40);
}
