#include "core/edits/edit.h"

#include "core/base/text.h"

namespace fuselens {
namespace {

using namespace edits;

std::string some(const std::vector<Place>& places, const char* noun) {
    return places.size() == 1 ? printable(places.front().name) : counted(places.size(), noun);
}

struct EditDescriber {
    std::string operator()(const SetShapes& edit) const {
        if (edit.shapes.size() != 1)
            return formatted("Set the shapes of {}", counted(edit.shapes.size(), "input"));
        return formatted("Set the shape of {} to {}", printable(edit.shapes.begin()->first),
                         printable(edit.shapes.begin()->second));
    }
    std::string operator()(const Rename& edit) const {
        return formatted("Rename {} to {}", printable(edit.from.name), printable(edit.to));
    }
    std::string operator()(const CutAtInputs& edit) const { return "Start the model at " + some(edit.values, "value"); }
    std::string operator()(const CutAtOutputs& edit) const { return "End the model at " + some(edit.values, "value"); }
    std::string operator()(const AddOutput& edit) const { return "Add the output " + printable(edit.value.name); }
    std::string operator()(const DropOutput& edit) const { return "Drop the output " + printable(edit.value.name); }
    std::string operator()(const SetType& edit) const {
        return formatted("Make {} {}", printable(edit.value.name), printable(edit.type));
    }
    std::string operator()(const ComputeIn& edit) const {
        return formatted("Compute {} in {}", some(edit.nodes, "node"), printable(edit.type));
    }
    std::string operator()(const RemoveNode& edit) const { return "Remove " + printable(edit.node.name); }
    std::string operator()(const Rewire& edit) const {
        return formatted("Give {} {} as input {}", printable(edit.node.name),
                         edit.value.name.empty() ? "nothing" : printable(edit.value.name), edit.input);
    }
    std::string operator()(const InsertNode& edit) const {
        return formatted("Insert {} after {}", printable(edit.op), printable(edit.after.name));
    }
    std::string operator()(const SetAttributes& edit) const {
        return formatted("Set {} of {}", printable(joined(edit.attributes | std::views::keys, ", ")),
                         printable(edit.node.name));
    }
    std::string operator()(const ReplaceConstant& edit) const {
        return "Replace the data of " + printable(edit.value.name);
    }
    std::string operator()(const SetMetadata& edit) const {
        return "Set " + printable(joined(edit.entries | std::views::keys, ", "));
    }
    std::string operator()(const Shrink& edit) const {
        return formatted("Shrink {} to {}", edit.nodes.empty() ? "all" : some(edit.nodes, "node"), printable(edit.to));
    }
    std::string operator()(const SetOpset& edit) const { return formatted("Set the opset to {}", edit.opset); }
    std::string operator()(const Unfuse& edit) const {
        return "Unfuse " + (edit.nodes.empty() ? "all" : some(edit.nodes, "node"));
    }
};

} // namespace

std::string describe(const Edit& edit) {
    return std::visit(EditDescriber(), edit);
}

} // namespace fuselens
