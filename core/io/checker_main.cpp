// fuselens-checker: reads a model from the socket that is its standard input, and answers with the complaint of ONNX's
// full checker, or "". It is a process of its own because a small file can cost that any amount of time and memory.
#include "core/base/channel.h"
#include "core/base/child.h"

#include <onnx/checker.h>
#include <onnx/defs/schema.h>

int main() try {
    fuselens::exitWithParent();
    onnx::OpSchemaRegistry::Schema("Identity"); // sets up the operators while the core makes the message
    fuselens::Channel channel(0, "Fuselens");
    onnx::ModelProto model;
    if (!model.ParseFromString(channel.readBytes()))
        return 1;
    try {
        onnx::checker::check_model(model, true);
        channel.write("");
    } catch (const std::exception& complaint) {
        channel.write(complaint.what());
    }
} catch (...) {
    return 1;
}
