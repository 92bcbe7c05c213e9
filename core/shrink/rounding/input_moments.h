// What samples show of the rows that a layer multiplies with its weights: a token's vector, or a patch of a picture.
//
// If rounding changes a row of weights by Δ, its result is off by Δ·x, and the mean square of that is Δ·H·Δᵀ with
// H = mean(x·xᵀ). So H says which weights matter, and how the error of one can be made up by another.
#pragma once

#include "core/model/graph/model.h"
#include "core/shrink/rounding/matrix.h"

namespace fuselens {

class InputMoments {
public:
    /// The largest block of any grid. A block is rounded in one go, since its scale is chosen when its turn comes.
    static constexpr std::int64_t columnsInGroup = 64;

    /// A panel of columns within which errors are compensated, with the Cholesky factor of their part of H.
    struct Panel {
        /// From the least to the most important, and each group and half of one together. They are rounded in the
        /// reverse order, so the important ones are made up for by the most others.
        std::vector<std::int64_t> columns;
        /// [j, k] is the share of the error of the j-th column that the k-th takes on, for k < j.
        Matrix shares;
    };
    struct Example {
        std::vector<float> row;
        /// The index of its set among `extremes`.
        std::size_t set = 0;
        float weight = 1;
    };

    /// Only with `compensates` does it collect all of H, and not just the diagonal.
    InputMoments(std::int64_t width, std::size_t sets, bool compensates);

    // Each takes the layer's input for one set.
    void addRowsOf(const Tensor& input);
    void addPatchesOf(const Tensor& input, const Node& convolution, const Integers& filterDims);
    /// Works out the members below, once all sets are added.
    void finish();

    /// False if the layer had nothing to compute, or an input that is not finite.
    bool isUsable = false;
    /// How many rows the layer computes on in a run.
    double rowsPerSet = 0;
    // These are by column.
    std::vector<float> means;
    /// The diagonal of H, with a floor for columns that the samples happen to leave at 0.
    std::vector<float> squares;
    /// What is left of `squares` once the columns that are rounded later have made up for the error.
    std::vector<float> importance;
    /// Empty unless it compensates.
    std::vector<Panel> panels;
    std::vector<Example> examples;
    /// The lowest and the highest number of each column of a product's input, for some sets and for all.
    std::vector<std::array<std::vector<float>, 2>> extremes;
    std::array<std::vector<float>, 2> overallExtremes;

private:
    /// A number below `count` that looks random, and is the same in every calibration.
    std::int64_t drawBelow(std::int64_t count);
    /// The indices of the rows that count, out of a set's `count`.
    std::vector<std::int64_t> pickAmong(std::int64_t count);
    void add(Matrix rows, bool limitsNorms);
    void flush();
    void sortByImportance(Integers& columns) const;
    bool factorise(Panel& panel, std::int64_t first);

    std::int64_t width_;
    std::size_t sets_;
    std::size_t setsSeen_ = 0;
    std::uint64_t draws_ = 0;
    double count_ = 0;
    std::vector<double> sums_;
    std::vector<double> sumsOfSquares_;
    /// Rows that are not yet in the panels. Many at once are quicker to add.
    Matrix pending_;
};

} // namespace fuselens
