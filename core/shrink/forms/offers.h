// Which forms a layer is offered: of each tier, the first that takes the layer and that the target runs.
#pragma once

#include "core/model/targets/target.h"
#include "core/shrink/forms/form.h"

namespace fuselens {

class FormOffers {
public:
    /// Calibrated forms are offered only to the layers for which `canCalibrate` holds.
    FormOffers(Model model, Target target, bool hasHalfScales, std::function<bool(const Layer&)> canCalibrate);

    /// Null if the tier has no form for the layer, or none that would save space.
    const Form* formIn(Form::Tier tier, const Layer& layer, const Progress& progress);
    /// The form that a layer takes if its error is not measured. `precision` is "int4" or "int8". It may be null.
    const Form* unmeasuredForm(const std::string& precision, const Layer& layer, const Progress& progress);
    /// Why the layer cannot take the form, whatever the target, or "".
    std::string obstacleTo(const Form& form, const Layer& layer) const;
    /// Whether the target runs the model as well with the layer in this form as without.
    bool runs(const Form& form, const Layer& layer, const Progress& progress);

private:
    bool isSlow(const Form& form) const;

    const Model model_;
    const Target target_;
    const bool hasHalfScales_;
    std::function<bool(const Layer&)> canCalibrate_;
    /// How many nodes of the model cannot run on the target, and how many go to its host.
    std::optional<std::array<std::size_t, 2>> unsupported_;
    std::set<NodeId> nodesOnHost_;
    /// By the form and by all of a layer that its nodes depend on, since a trial looks at the whole model.
    std::map<std::string, bool> verdicts_;
};

} // namespace fuselens
