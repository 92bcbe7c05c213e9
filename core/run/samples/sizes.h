// Chooses the sizes of a model's dynamic axes for a run.
#pragma once

#include "core/model/graph/model.h"
#include "core/model/shapes/input_roles.h"
#include "core/run/runtime/runtime.h"

namespace fuselens {

/// The sizes of a model's dynamic axes for one run, by name.
using Sizes = std::map<std::string, std::int64_t>;

/// The key of an input's axis in Sizes: the dimension's name, or "x[1]" for an unnamed axis 1 of x.
std::string dimensionName(const Value& input, std::size_t axis);

/// "batch=2, seq=7".
std::string sizesText(const Sizes& sizes);

/// The sizes of `first` that are dictated by the user's `dims`, by the given tensors, or by static inputs of `second`.
/// Throws Error if `first` has no such dimension or input.
Sizes fixedSizes(const Model& first, const Model& second, const Sizes& dims, const Feed& inputs);

/// A model's dynamic axes, with the likely role of each and the constraints that the graph puts on them.
class Dimensions {
public:
    Dimensions(const Model& model, Sizes fixed);

    /// Sizes to try in turn until the model runs, small ones first. They differ between round 0 and 1.
    std::vector<Sizes> candidates(int round) const;
    /// Sets the axes of one role to `size`, unless they are constrained or the inputs would become too large.
    Sizes with(const Sizes& sizes, AxisRole role, std::int64_t size) const;
    /// Sets the cache lengths to 0, as on a decoder's first step, unless they are constrained.
    Sizes withEmptyCaches(const Sizes& sizes) const;
    /// Corrects the sizes that are fixed, or that must follow from others.
    Sizes constrained(Sizes sizes) const;

private:
    struct Dimension {
        std::string name;
        AxisRole role = AxisRole::Length;
        bool isLastAxis = false;
        /// Whether the name or the graph suggests that this is the length of a cache.
        bool mayBeEmpty = false;
    };
    enum class Scheme { AllDistinct, SharedBatch, InnerAsBatch, Equal, OneBatch };

    void learnConstraints(const Model& model);
    Sizes choose(Scheme scheme, std::int64_t unit, int round) const;
    bool areSmall(const Sizes& sizes) const;

    std::vector<Dimension> open_;
    /// The shapes of the inputs to generate, with a name for every open size.
    std::vector<Shape> shapes_;
    Sizes fixed_;
    /// A union-find forest: each dimension here must equal the one that it maps to.
    std::map<std::string, std::string> equalTo_;
    /// Dimensions that must be the sum of others.
    std::map<std::string, std::vector<std::string>> sums_;
};

/// The sizes for a batch of one with `tokens` new tokens and `past` cached ones. Empty unless the model is a decoder
/// with a cache.
Sizes decoderSizes(const Model& model, std::int64_t tokens, std::int64_t past);

/// Sets each dimension that looks like a batch size to 1.
Sizes batchOfOne(const Model& model);

/// Thrown if a model loads, but fails at all the sizes that were tried.
class NoSizeRuns : public Error {
public:
    NoSizeRuns(std::string_view subject, const Sizes& first, const std::string& cause)
        : Error("{} does not run with {}; it may need other sizes or real inputs. {}", subject, sizesText(first),
                cause),
          cause_(std::make_shared<std::string>(cause)) {}

    /// The runtime's message for the first sizes.
    const std::string& cause() const { return *cause_; }

private:
    std::shared_ptr<const std::string> cause_;
};

/// The first of the `candidates` for which `run` throws no Refusal. Throws NoSizeRuns about `subject` if there is none,
/// and Error if the model does not load.
Sizes firstThatRuns(const std::vector<Sizes>& candidates, std::string_view subject,
                    const std::function<void(const Sizes&)>& run);

} // namespace fuselens
