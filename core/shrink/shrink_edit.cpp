#include "core/shrink/shrink_edit.h"

#include "core/edits/parsing.h"
#include "core/fuse/registry.h"
#include "core/shrink/float16/rewrite.h"
#include "core/shrink/forms/neighbours.h"
#include "core/shrink/forms/offers.h"

#include <algorithm>
#include <cmath>

namespace fuselens {
namespace {

[[noreturn]] void throwNoForm(const Model& model, NodeId id, std::string_view form, const std::string& reason = "") {
    throw Error("the {} node {} has no {} form{}", printable(model[id].op), quote(model.label(id)), printable(form),
                reason.empty() ? "" : ": " + reason);
}

void halveNodes(Transaction& transaction, const edits::Shrink& edit) {
    const Model& model = transaction.model();
    std::vector<NodeId> nodes = float16CandidatesIn(model);
    if (std::set<NodeId> chosen(std::from_range, nodesAt(model, edit.nodes)); !chosen.empty()) {
        std::erase_if(nodes, [&](NodeId id) { return chosen.erase(id) == 0; });
        if (!chosen.empty())
            throwNoForm(model, *chosen.begin(), edit.to);
    }
    if (nodes.empty())
        throw Error("no node can become float16");
    computeInFloat16(transaction, nodes);
}

ValueRanges rangesIn(const Model& model, const edits::Shrink& edit) {
    ValueRanges ranges;
    for (const auto& [name, text] : edit.ranges) {
        const TensorPtr range = parseTensor(text, ElementType::Float64);
        if (!range || range->count() != 2 || !std::isfinite(range->numbers()[1] - range->numbers()[0]))
            throw Error("the range of {} is two numbers, and not {}", quote(name), quote(text));
        for (const ValueId id : model.valuesNamed(name))
            ranges[id] = {std::min(range->numbers()[0], 0.0), std::max(range->numbers()[1], 0.0)};
    }
    return ranges;
}

void giveListedForms(const Model& model, const edits::Shrink& edit, const FormOffers& offers,
                     std::vector<CalibratedLayer>& layers) {
    std::map<ValueId, CalibratedLayer*> byWeights;
    for (CalibratedLayer& own : layers)
        byWeights[own.layer.weights] = &own;
    for (const auto [place, name] : std::views::zip(edit.weights, edit.forms)) {
        CalibratedLayer* own = byWeights[place.valueIn(model)];
        if (!own)
            throw Error("{} holds no weights that can shrink", quote(place.name));
        own->forms = {&Form::named(name)};
        if (const std::string obstacle = offers.obstacleTo(Form::named(name), own->layer); !obstacle.empty())
            throwNoForm(model, own->layer.readers.front().node, name, obstacle);
    }
}

void giveUsualForms(const Model& model, const edits::Shrink& edit, FormOffers& offers,
                    std::vector<CalibratedLayer>& layers, const Progress& progress) {
    const std::set<NodeId> named(std::from_range, nodesAt(model, edit.nodes));
    std::set<NodeId> untouched = named;
    for (CalibratedLayer& own : layers) {
        const std::vector<NodeId> nodes = own.layer.nodes();
        const bool isWanted =
            named.empty() || std::ranges::any_of(nodes, [&](NodeId id) { return named.contains(id); });
        if (const Form* form = isWanted ? offers.unmeasuredForm(edit.to, own.layer, progress) : nullptr) {
            own.forms = {form};
            for (const NodeId id : nodes)
                untouched.erase(id);
        }
    }
    if (!untouched.empty())
        throwNoForm(model, *untouched.begin(), edit.to);
}

/// All layers of the model, each with the form that the edit gives it, if any.
std::vector<CalibratedLayer> layersWithForms(const Model& model, const edits::Shrink& edit, const ValueRanges& ranges,
                                             const Progress& progress) {
    FormOffers offers(model, *Registry::builtIn()->target(Target::cpu), !edit.scales.empty(), [&](const Layer& layer) {
        const auto hasRange = [&](ValueId id) { return ranges.contains(id); };
        return !edit.samples.empty() || std::ranges::all_of(layer.nodes(), [&](NodeId id) {
            return std::ranges::all_of(calibratedValuesOf(model, model[id]), hasRange);
        });
    });
    std::vector<KeptNode> kept;
    std::vector<CalibratedLayer> layers;
    for (Layer& layer : layersOf(model, kept))
        layers.emplace_back(std::move(layer));
    if (edit.weights.empty())
        giveUsualForms(model, edit, offers, layers, progress);
    else
        giveListedForms(model, edit, offers, layers);
    return layers;
}

/// Takes the rounded weights from the search. False if the model's are no longer those that it saw.
bool reuse(const Calibration& calibration, std::vector<CalibratedLayer>& layers) {
    for (auto [own, known] : std::views::zip(layers, calibration.layers)) {
        if (own.layer.stored != known.layer.stored || own.layer.nodes() != known.layer.nodes())
            return false;
        for (const Form* form : own.forms)
            if (known.rounded.contains(form))
                own.rounded[form] = known.rounded.at(form);
            else
                return false;
    }
    return layers.size() == calibration.layers.size();
}

ShrinkSamples samplesOfEdit(const Model& model, const edits::Shrink& edit, const RunSettings& run, Claim& claim) {
    if (edit.samples.empty())
        return {};
    if (edit.calibration)
        return edit.calibration->samples;
    if (run.inputs.empty())
        throw Error("it adapts the weights to sample inputs ({}), so give those again", printable(edit.samples));
    ShrinkSamples samples = ShrinkSamples::of(model, run);
    if (samples.fingerprint() != edit.samples)
        claim.warnings.push_back(formatted("its forms were chosen on other inputs ({}), so measure the result anew",
                                           printable(edit.samples)));
    return samples;
}

void lowerLayers(Transaction& transaction, const edits::Shrink& edit, RunSettings run, Claim& claim) {
    const Model model = transaction.model();
    const ValueRanges ranges = rangesIn(model, edit);
    std::vector<CalibratedLayer> layers = layersWithForms(model, edit, ranges, run.progress);
    run.runtime = RunSettings().runtime; // a calibration may take longer than the check of an edit
    if (!edit.calibration || !reuse(*edit.calibration, layers))
        calibrate(model, layers, samplesOfEdit(model, edit, run, claim), run, ranges);
    std::vector<LayerWriter> writers;
    std::vector<std::pair<const Form*, std::size_t>> counts;
    for (const Form& form : Form::all()) {
        const std::size_t before = writers.size();
        for (const CalibratedLayer& own : layers)
            if (!std::ranges::contains(own.forms, &form))
                continue;
            else if (const RoundedLayer& rounded = own.rounded.at(&form); std::isfinite(rounded.error()))
                writers.emplace_back(transaction, own.layer, rounded, edit.scales == "float16");
            else if (!edit.nodes.empty() || !edit.weights.empty())
                throwNoForm(model, own.layer.readers.front().node, form.name, "it has numbers that are out of range");
        if (writers.size() > before)
            counts.emplace_back(&form, writers.size() - before);
    }
    if (writers.empty())
        throw Error("no node can become {}", edit.to);
    std::ranges::for_each(writers, correctBias);
    smoothInputs(writers);
    for (std::span rest(writers); const auto [form, count] : counts) {
        run.progress("Rewriting the layers", 0, 0);
        form->write(rest.first(count));
        rest = rest.subspan(count);
    }
}

const BuiltIn<Edit> shrinkEdit([] { return Edit(edits::Shrink()); });

} // namespace

Claim edits::apply(Model& model, const Shrink& edit, const RunSettings& run) {
    if (!std::ranges::contains(precisionNames, edit.to) && (!edit.to.empty() || edit.forms.empty()))
        throw Error("a model shrinks to {}, and not to {}", joined(precisionNames, ", "), quote(edit.to));
    if (edit.forms.size() != edit.weights.size() ||
        (!edit.forms.empty() && (!edit.nodes.empty() || edit.to == "float16")))
        throw Error("it takes either nodes, or weights with a form for each");
    if (!edit.scales.empty() && edit.scales != "float16")
        throw Error("scales are stored in float16 or as they are, and not in {}", quote(edit.scales));
    Claim claim{.text = "It rounds the results on purpose. Later checks say by how much.",
                .changesResults = true,
                .rounds = true};
    Transaction transaction(model);
    if (edit.to == "float16")
        halveNodes(transaction, edit);
    else
        lowerLayers(transaction, edit, run, claim);
    transaction.outdateDeclarations();
    transaction.reinferAllFacts();
    transaction.commit();
    return claim;
}

} // namespace fuselens
