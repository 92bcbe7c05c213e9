#pragma once

#include "core/model/graph/draft.h"

namespace fuselens::shapes {

/// The open sizes of a model's inputs are taken not to be 0, but a cache starts empty. This finds the lengths of caches
/// in a model that has its facts, and lets them be 0 in the inputs. True if that changed any.
bool letCachesBeEmpty(Draft& model);

} // namespace fuselens::shapes
