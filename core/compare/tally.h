// A Tally combines the runs of a comparison into one verdict for each output. Agreement counts only if it means
// something: an output that is always empty, NaN or constant is reported as not checked.
#pragma once

#include "core/compare/compare_models.h"
#include "core/compare/diff/difference.h"

namespace fuselens {

class Tally {
public:
    Tally(const Model& first, const Model& second, const Difference& difference);

    /// `want` holds the first model's outputs.
    void add(const Sizes& sizes, const Outputs& want, const std::vector<CheckResult>& checks);
    /// Turns "same" into "not checked" for the outputs that a difference affects.
    void markInconclusive(const std::string& reason) { inconclusiveReason_ = reason; }
    /// Records that each difference gave the same result alone, which settles the outputs that are too noisy to tell.
    void markAudited() { isAudited_ = true; }

    /// Whether several runs have shown nothing but noise.
    bool isAllNoise() const;
    bool hasRun(const Sizes& sizes) const;
    bool differs(std::size_t output) const;
    Comparison result() const;

private:
    struct Record {
        std::string name;
        /// Whether the output depends on a difference between the models.
        bool isAffected = true;
        /// Whether the output depends on the elements of the inputs.
        bool followsInputs = true;
        /// The merged result of the conclusive runs, and the reason why the last inconclusive run was so.
        std::optional<CheckResult> check;
        std::string obstacle;
        /// The merged result of the runs whose noise was too large for a verdict.
        std::optional<CheckResult> noisy;
        /// For each shape, the hash of the first result that had it.
        std::map<Integers, std::size_t> hashes;
        bool hasElements = false;
        bool hasNumbers = false;
        /// `repeats`: two results had one shape. `varies`: two such differed. `isFlat`: no result had unequal elements.
        bool varies = false;
        bool repeats = false;
        bool isFlat = true;
    };

    CheckResult verdictOn(std::size_t output) const;

    std::vector<Record> records_;
    std::vector<Comparison::Round> rounds_;
    std::size_t runs_ = 0;
    std::string inconclusiveReason_;
    bool isAudited_ = false;
};

} // namespace fuselens
