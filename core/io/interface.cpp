#include "core/io/interface.h"

#include "core/base/error.h"

namespace fuselens {

void rewriteInterface(onnx::GraphProto& proto, const Model& model, const ValueNames& names) {
    std::unordered_map<std::string, onnx::ValueInfoProto> declared;
    for (auto* infos : {proto.mutable_value_info(), proto.mutable_output(), proto.mutable_input()}) {
        for (const onnx::ValueInfoProto& info : *infos)
            declared[info.name()] = info;
        infos->Clear();
    }
    const auto declare = [&](ValueId id, onnx::ValueInfoProto& info) {
        const Facts& facts = model[id].facts;
        info = declared[names.of(id)]; // for its doc string and metadata
        info.set_name(names.of(id));
        if (facts.shape && facts.type != ElementType::Unknown)
            *info.mutable_type() = typeProto(facts, [](const Dim& dim) { return dim.name(); });
        else if (!info.has_type() && facts.container)
            *info.mutable_type() = *facts.container;
        else if (!info.has_type())
            throw Error("the type and rank of {} are not known, so it can be no input or output", quote(info.name()));
    };
    for (const ValueId id : model[Model::mainGraph].inputs)
        declare(id, *proto.add_input());
    for (const ValueId id : model[Model::mainGraph].outputs)
        declare(id, *proto.add_output());
}

} // namespace fuselens
