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
/// The members of an edit, each with its key in a recipe.
using Fields = std::vector<std::pair<const char*, Field>>;

/// The name if there is one place, and else a count such as "3 nodes".
std::string namesOrCount(const std::vector<Place>& places, const char* noun);

} // namespace edits

/// What an edit says of the results.
struct Claim {
    std::string text;
    bool changesResults = false;
    /// Runs the model before and after. There is none if the results change on purpose, or no computation does.
    std::function<CheckResult(const ComparisonOptions&)> test;
    /// A node that seems to be in the way. Unless the test shows that it is not, the edit is refused.
    std::string suspicion;
    std::vector<std::string> warnings;
    /// The constants whose meaning the user has chosen.
    std::vector<SizeDoubt> doubts;
    /// Whether the results change only in that they are rounded, so that they can still be held against the old ones.
    bool rounds = false;

    static Claim structural() { return {"It changes no computation."}; }
    static Claim onPurpose() {
        return {"It changes the results on purpose. Later checks compare with the edited model.", true};
    }
    /// The two have the same inputs and outputs.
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

    /// Null if it is of another kind.
    template <typename Kind>
    auto* as(this auto& self) {
        return std::any_cast<Kind>(&self.edit_);
    }

    std::string key() const { return key_; }
    edits::Fields fields() { return fields_(*this); }
    std::string description() const { return description_(*this); }

    /// Throws Error with the reason if the edit is not possible or would make the model invalid. `model` is then
    /// unchanged. The `inputs` are the user's, for an edit that has to run the model to learn a rank.
    Claim applyTo(Model& model, const Progress& progress = {}, const std::vector<Feed>& inputs = {}) const;

private:
    std::any edit_;
    const char* key_;
    edits::Fields (*fields_)(Edit&);
    std::string (*description_)(const Edit&);
    Claim (*apply_)(const Edit&, Model&, const RunSettings&);
};

} // namespace fuselens
