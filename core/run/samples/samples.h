// Samples are complete sets of inputs for a model: the user's own, generated ones, or a mix of the two. A model does
// not state which sizes it runs at, so several are tried.
#pragma once

#include "core/run/loaded_model.h"

namespace fuselens {

/// The sets in `settings`, each with its missing inputs generated. Without any, it gives `count` generated sets of
/// realistic sizes. Throws Error if the model runs at no size.
std::vector<Feed> samplesFor(const Model& model, const RunSettings& settings, int count);

/// For a decoder for which `settings` has no inputs and no sizes: `count` prompts that it writes itself. Else none.
std::vector<Feed> ownTextsOf(const Model& model, const RunSettings& settings, int count);

/// Runs `loaded` once, on `given` and on generated values for the other inputs. It takes the first small sizes at which
/// the model runs, and passes over those in `avoid` if it can. Throws Error, which calls the model `subject`.
Outputs runOnSample(const Model& model, const LoadedModel& loaded, const Feed& given, std::string_view subject,
                    const Progress& progress, const Sizes& avoid = {});

/// Why the edited model fails on one of the user's sets of inputs, or "". A set on which the model `before` fails as
/// well does not count, and nor does a model that cannot be loaded.
std::string failureOnInputs(const Model& before, const Model& edited, const RunSettings& settings);

} // namespace fuselens
