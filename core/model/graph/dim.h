// Symbolic sizes. A Dim is an integer that may be known only at run time, such as `batch·seq` or `past + 1`.
//
// Fusions must prove that two sizes are equal on every input. So a Dim is a polynomial over symbols, in a canonical
// order, and equal polynomials are equal sizes. Unequal ones may still have the same value at run time. A result that
// is no polynomial, such as min(seq, 512), becomes a new symbol whose id is a hash of the operation and its operands,
// so the same computation in two places gives the same symbol. A Dim also carries a lower bound, mostly to tell whether
// a tensor can be empty.
//
// For example, reshaping [batch, seq, 768] to [-1, 64] gives 12·batch·seq rows, and reshaping that to [batch, seq, -1]
// divides exactly and gives 768 again.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace fuselens {

class Dim {
public:
    Dim(std::int64_t value = 0) : constant_(value) {}

    /// A named dynamic axis. Equal names mean equal sizes, and the size is assumed to be at least 1.
    static Dim named(const std::string& name);
    /// A size that equals no other Dim.
    static Dim unknownSize(std::int64_t least = 0);
    /// Any integer, such as an element of a run-time tensor.
    static Dim unknownInteger();
    /// An unknown size that depends only on its arguments: the same arguments give the same Dim.
    static Dim sizeFrom(const std::string& function, const std::vector<Dim>& arguments, std::int64_t least = 0);

    /// a / b, where b divides a in any valid model. Multiplying the result by b gives a again.
    static Dim wholeQuotient(const Dim& a, const Dim& b);

    /// A copy with a lower bound, as is known after an operator that fails on less. Results computed from the copy
    /// inherit the bound; other copies do not.
    Dim withLowerBound(std::int64_t bound) const;
    /// The same symbol, without the assumption that it is not 0.
    Dim orZero() const;

    std::optional<std::int64_t> value() const { return terms_ ? std::nullopt : std::optional(constant_); }
    /// A lower bound, if one is known.
    std::optional<std::int64_t> least() const;
    bool isAtLeast(std::int64_t bound) const { return least() >= bound; }
    /// An upper bound on the absolute value, if no symbol is larger than `size`.
    double magnitudeAt(double size) const;
    /// The symbols in the formula, some more than once.
    std::vector<Dim> symbols() const;
    /// Whether it is computed from constants and tensor sizes alone.
    bool followsFromSizes() const;
    /// The formula, or "?" if it holds a symbol without a name.
    std::string text() const;
    /// The name, if this is just a named size.
    std::string name() const;
    std::uint64_t hash() const;
    /// The value of the formula, given the value of each symbol by its id.
    std::int64_t evaluate(const std::function<std::int64_t(std::uint64_t)>& valueOf) const;

    bool operator==(const Dim& other) const {
        return constant_ == other.constant_ &&
               (terms_ == other.terms_ || (terms_ && other.terms_ && hasTermsOf(other)));
    }
    friend Dim operator+(const Dim& a, const Dim& b);
    friend Dim operator-(const Dim& a, const Dim& b) { return a + b * -1; }
    friend Dim operator*(const Dim& a, const Dim& b);
    /// Rounds toward zero, as integer Div does.
    friend Dim operator/(const Dim& a, const Dim& b);
    /// a / b, if b provably divides a.
    friend std::optional<Dim> exactQuotient(const Dim& a, const Dim& b);
    /// The smaller of two integers that are not negative.
    friend Dim smallerSize(const Dim& a, const Dim& b);
    /// The size that results from broadcasting, in a valid model.
    friend Dim broadcast(const Dim& a, const Dim& b);

    /// Whether two sizes are equal, given that they broadcast with each other. True for x and min(x, 512).
    friend bool coincide(const Dim& a, const Dim& b);

    struct Symbol;
    struct Term;

private:
    explicit Dim(Symbol symbol);
    explicit Dim(std::vector<Term> terms);
    std::vector<Term> allTerms() const;
    /// Like `allTerms`, but usually without a copy.
    std::shared_ptr<const std::vector<Term>> sharedTerms() const;
    bool hasTermsOf(const Dim& other) const;
    const Symbol* soleSymbol() const;
    /// Whether this is a number, or a single term without an extra lower bound.
    bool isPlainProduct() const;
    std::optional<std::int64_t> leastOfFormula() const;
    /// The dividend a, if this is wholeQuotient(a, factor).
    std::optional<Dim> cancelQuotient(const Dim& factor) const;
    static Dim add(const Dim& a, const Dim& b);
    static Dim multiply(const Dim& a, const Dim& b);

    static constexpr std::int64_t unbounded = INT64_MIN;

    std::int64_t constant_ = 0;
    /// A lower bound that the formula does not imply. Equality ignores it.
    std::int64_t lowerBound_ = unbounded;
    std::shared_ptr<const std::vector<Term>> terms_;
};

using Shape = std::vector<Dim>;

Dim product(const Shape& dims);
/// Whether a tensor of this shape may have no elements.
bool mayBeEmpty(const Shape& shape);

/// "batch×seq×768", or "scalar".
std::string shapeText(const Shape& shape);

} // namespace fuselens
