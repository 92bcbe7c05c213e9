#include "core/shrink/rounding/matrix.h"

#include <Eigen/Cholesky>

namespace fuselens {
namespace {

Eigen::Map<Eigen::MatrixXf> inEigen(Matrix& matrix) {
    return {matrix.numbers.data(), matrix.rows, matrix.columns};
}

Eigen::Map<const Eigen::MatrixXf> inEigen(const Matrix& matrix) {
    return {matrix.numbers.data(), matrix.rows, matrix.columns};
}

} // namespace

void addOuterProducts(Matrix& sum, const Matrix& vectors, std::int64_t first) {
    inEigen(sum).selfadjointView<Eigen::Lower>().rankUpdate(inEigen(vectors).middleRows(first, sum.rows));
}

bool factorise(Matrix& matrix) {
    Eigen::Map<Eigen::MatrixXf> view = inEigen(matrix);
    return Eigen::LLT<Eigen::Ref<Eigen::MatrixXf>>(view).info() == Eigen::Success;
}

void addProductBefore(Matrix& sum, const Matrix& left, const Matrix& right, std::int64_t first, std::int64_t end) {
    inEigen(sum).leftCols(first).noalias() +=
        inEigen(left).leftCols(end - first) * inEigen(right).block(first, 0, end - first, first);
}

} // namespace fuselens
