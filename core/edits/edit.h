// An edit is a change that a user makes by hand, held as plain data in the words that the user typed.
//
// Each kind of edit is a struct in namespace `edits`; `Rename` in names.h is a short one. It has
//   - a `key` and `fields()`, which give its form in a recipe and in `fuselens edit --step`;
//   - a `description()` for the history, such as "Rename x to image";
//   - a function `Claim apply(Model&, const Kind&)`, with RunSettings as a third parameter if it runs the model. This
//     throws Error to refuse the edit, and may then leave the model changed;
//   - a `BuiltIn<Edit>` constant, through which recipes find it.
#pragma once

#include "core/base/built_in.h"
#include "core/compare/compare_models.h"
#include "core/edits/place.h"
#include "core/edits/sizes/doubt.h"

#include <any>

namespace fuselens {

namespace edits {

using Texts = std::map<std::string, std::string>;
using Field =
    std::variant<std::string*, int*, std::uint32_t*, Place*, std::vector<Place>*, std::vector<std::string>*, Texts*>;
/// The members of an edit, each with its JSON key in a recipe.
using Fields = std::vector<std::pair<const char*, Field>>;

/// For descriptions: the name if there is one place, or else a count such as "3 nodes".
std::string namesOrCount(const std::vector<Place>& places, const char* noun);

} // namespace edits

/// What an applied edit claims about the model's results, and how to test that claim.
struct Claim {
    std::string text;
    bool changesResults = false;
    /// Compares the model before and after. Empty if the results change on purpose, or no computation changes.
    std::function<CheckResult(const ComparisonOptions&)> test;
    /// Describes a node that seems to break the claim. If set, the edit is refused unless `test` runs and passes.
    std::string suspicion;
    std::vector<std::string> warnings;
    /// The ambiguous constants that the user has decided on.
    std::vector<SizeDoubt> doubts;
    /// Whether the results change only by rounding, so that comparing them with the old ones still makes sense.
    bool rounds = false;

    static Claim structural() { return {"It changes no computation."}; }
    static Claim onPurpose() {
        return {"It changes the results on purpose. Later checks compare with the edited model.", true};
    }
    /// Claims that two models with the same inputs and outputs give the same results.
    static Claim sameResults(const Model& before, const Model& after, std::string text = "It keeps the results.");
};

/// Holds an edit of any kind.
class Edit {
public:
    template <typename Kind>
        requires requires { Kind::key; }
    Edit(Kind edit)
        : edit_(std::move(edit)), key_(Kind::key), fields_([](Edit& self) { return self.as<Kind>()->fields(); }),
          description_([](const Edit& self) { return self.as<Kind>()->description(); }),
          apply_([](const Edit& self, Model& model, const RunSettings& settings) -> Claim {
              if constexpr (requires { apply(model, *self.as<Kind>(), settings); })
                  return apply(model, *self.as<Kind>(), settings);
              else
                  return apply(model, *self.as<Kind>());
          }) {}

    /// Returns null if the edit is of another kind.
    template <typename Kind>
    auto* as(this auto& self) {
        return std::any_cast<Kind>(&self.edit_);
    }

    std::string key() const { return key_; }
    edits::Fields fields() { return fields_(*this); }
    std::string description() const { return description_(*this); }

    /// Throws Error, and leaves `model` unchanged, if the edit is impossible or would make the model invalid. `inputs`
    /// are the user's sample inputs, for an edit that has to run the model to learn a rank.
    Claim applyTo(Model& model, const Progress& progress = {}, const std::vector<Feed>& inputs = {}) const;

private:
    std::any edit_;
    const char* key_;
    edits::Fields (*fields_)(Edit&);
    std::string (*description_)(const Edit&);
    Claim (*apply_)(const Edit&, Model&, const RunSettings&);
};

} // namespace fuselens
