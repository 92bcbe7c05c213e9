// The linear algebra of rounding. Only matrix.cpp includes Eigen, which takes long to compile.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace fuselens {

/// Its numbers lie column by column.
struct Matrix {
    Matrix() = default;
    Matrix(std::int64_t rows, std::int64_t columns) : rows(rows), columns(columns), numbers(rows * columns) {}

    auto& operator[](this auto& self, std::int64_t row, std::int64_t column) {
        return self.numbers[column * self.rows + row];
    }
    auto column(this auto& self, std::int64_t index) {
        return std::span(self.numbers).subspan(index * self.rows, self.rows);
    }

    std::int64_t rows = 0;
    std::int64_t columns = 0;
    std::vector<float> numbers;
};

/// Adds X·Xᵀ to the lower triangle of `sum`, where X are the rows of `vectors` from `first` on.
void addOuterProducts(Matrix& sum, const Matrix& vectors, std::int64_t first);

/// Replaces the lower triangle by its Cholesky factor. False if the matrix is not positive definite.
bool factorise(Matrix& matrix);

/// Adds left · right[first:end, :first] to the columns of `sum` before `first`. `left` has end - first columns or more.
void addProductBefore(Matrix& sum, const Matrix& left, const Matrix& right, std::int64_t first, std::int64_t end);

} // namespace fuselens
