#include "core/files/dry_export.h"

#include "core/files/to_proto.h"
#include "core/files/wire.h"

namespace fuselens {

DryExport DryExport::of(const Model& model) {
    onnx::ModelProto proto = modelProto(model);
    return {serializeWithWeights(proto, storagesOf(model)).size, proto.ir_version()};
}

} // namespace fuselens
