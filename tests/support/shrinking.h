// Models with random weights, and the means to shrink them and to judge the result.
#pragma once

#include "core/shrink/shrinker.h"
#include "tests/support/editing.h"

namespace fuselens::tests {

std::vector<double> normalNumbers(std::size_t count, double spread, unsigned seed);
/// "float[4, 4] w = {…}". `gain` is by the index of an element.
std::string weightsText(const std::string& name, const Integers& dims,
                        const std::function<double(std::size_t)>& gain = {});
/// Four products, between the second and third of which some channels are so many times larger.
Model layersWith(double gain, std::size_t channels);
/// Sets with normal numbers for the float32 input x. `shape` may change the numbers of each set.
std::vector<Feed> setsOf(const Integers& dims, unsigned count, unsigned firstSeed = 0,
                         const std::function<void(std::vector<double>&)>& shape = {});

/// Options with a cosine as the budget, unless that is 0.
ShrinkOptions within(const std::string& precision, double cosine = 0, std::vector<Feed> inputs = {});
Shrinking searched(const Model& model, const ShrinkOptions& options, const std::string& target = "ort-cpu");
/// The labels of the nodes that stay as they are.
QString keptIn(const Model& model, const Shrinking& found);
/// The form of each layer, in order.
QString formsIn(const Shrinking& found);
/// Through the text of a recipe, replayed on these inputs, and the checked export.
Model shrunk(const Model& model, const Shrinking& found, const std::vector<Feed>& inputs = {});
/// Of the first outputs, on a generated set unless one is given, and the worse with the runtime's optimisations on and
/// off. It is computed here, so that a fault in the product's own measure cannot hide a bad result.
double cosineBetween(const Model& model, const Model& result, Feed feed = {});

} // namespace fuselens::tests
