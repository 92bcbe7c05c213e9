// A Form is one way to store a layer's weights and to compute with them. Each is one entry in a file of this folder,
// registered with a `BuiltIn` constant. The search, the edit, the window and the command line know it only from here.
//
// A form does not say which runtimes take it. It is written on trial, and the target's table judges the new nodes.
#pragma once

#include "core/base/built_in.h"
#include "core/shrink/forms/layer_writer.h"

namespace fuselens {

struct Form {
    /// Forms of one tier serve the same purpose, and a layer is offered only the first that its target runs. The tiers
    /// are in the order of their error.
    enum class Tier { CoarseInt4, Int4, FastInt8, Int8Blocks, Int8Weights, Float16Weights };

    /// By tier, and within one by `rank`.
    static const std::vector<Form>& all();
    /// Throws Error if no form has the name.
    static const Form& named(std::string_view name);

    Grid gridFor(const Layer& layer) const { return adaptGrid ? adaptGrid(grid, layer) : grid; }
    /// About what the layer takes in a file.
    std::int64_t bytesOf(const Layer& layer, bool hasHalfScales) const;

    /// The name in reports and recipes.
    std::string name;
    Tier tier = Tier::Int4;
    int rank = 0;
    Grid grid;
    /// Whether its products may have their input smoothed.
    bool smooths = false;
    /// About how long it takes beside float32. It only orders the forms; the result is timed.
    double time = 1;
    /// A target that lists this under `slow` gains nothing from the form, although it runs.
    std::string slowAs;
    bool (*takes)(const Model&, const Layer&) = nullptr;
    /// Gets all layers of this form at once, since they may share the nodes that round their input.
    void (*write)(std::span<LayerWriter>) = nullptr;
    Grid (*adaptGrid)(Grid, const Layer&) = nullptr;
};

/// Whether the layer has only products, and lookups that can restore just the rows that they take.
bool hasOnlyProductsAndLookUps(const Model& model, const Layer& layer);

/// Like that, with at least one product.
inline bool hasProducts(const Model& model, const Layer& layer) {
    return layer.has(Layer::Role::Product) && hasOnlyProductsAndLookUps(model, layer);
}

/// For a form whose layers share nothing.
template <void (*WriteOne)(LayerWriter&)>
void eachAlone(std::span<LayerWriter> layers) {
    for (LayerWriter& layer : layers)
        WriteOne(layer);
}

} // namespace fuselens
