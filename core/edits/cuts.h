// The edits that change where a model starts and ends.
#pragma once

#include "core/edits/edit.h"

namespace fuselens::edits {

/// Makes the values inputs of the model. An old input stays only if it is still read.
struct CutAtInputs {
    static constexpr auto key = "inputs";
    std::vector<Place> values;

    Fields fields() { return {{"values", &values}}; }
    std::string description() const { return "Start the model at " + namesOrCount(values, "value"); }
};
Claim apply(Model& model, const CutAtInputs& edit, const RunSettings& run);

/// Makes the values the only outputs of the model.
struct CutAtOutputs {
    static constexpr auto key = "outputs";
    std::vector<Place> values;

    Fields fields() { return {{"values", &values}}; }
    std::string description() const { return "End the model at " + namesOrCount(values, "value"); }
};
Claim apply(Model& model, const CutAtOutputs& edit, const RunSettings& run);

struct AddOutput {
    static constexpr auto key = "add_output";
    Place value;

    Fields fields() { return {{"value", &value}}; }
    std::string description() const { return "Add the output " + printable(value.name); }
};
Claim apply(Model& model, const AddOutput& edit, const RunSettings& run);

struct DropOutput {
    static constexpr auto key = "drop_output";
    Place value;

    Fields fields() { return {{"value", &value}}; }
    std::string description() const { return "Drop the output " + printable(value.name); }
};
Claim apply(Model& model, const DropOutput& edit);

} // namespace fuselens::edits
