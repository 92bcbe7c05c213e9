// The options that say which fusions to apply and for which target, and the session that they open.
#pragma once

#include "app/options.h"

namespace fuselens::app {

namespace option {

inline const Option rules{"--rules", takes::files, "FILE", "Add the rules in this file to the fusions"};
inline const Option only{"--only", takes::words, "A,B", "Use just these fusions"};
inline const Option skip{"--skip", takes::words, "A,B", "Leave out these fusions"};
inline const Option with{"--with", takes::words, "A,B", "Also apply these, which run only when chosen"};
inline const Option except{"--except", takes::texts, "FUSION@VALUE", "Leave alone the match that gives this value"};
inline const Option keepOpset{"--keep-opset", takes::nothing, "", "Leave out matches that need a newer opset"};
inline const Option freezeInitializers{"--freeze-initializers", takes::nothing, "",
                                       "Make constants of the inputs that have a default"};
inline const Option recipe{
    .name = "--recipe",
    .type = takes::file,
    .help = "Replay the steps in this file",
    .excludes = {"--target", "--only", "--skip", "--with", "--keep-opset", "--freeze-initializers", "--dim"}};

Option target();
/// `own`, followed by the options of every command that looks for matches.
std::vector<Option> withSearchOptions(std::vector<Option> own);

} // namespace option

class FusionOptions {
public:
    /// Reads the files of rules and of the target. Throws UsageError for a name that is not known.
    explicit FusionOptions(const Arguments& arguments);

    /// The chosen fusions, in the order in which they are applied.
    const std::vector<const Fusion*>& fusions() const { return fusions_; }
    /// Reads FUSION@VALUE, which was given to `option`.
    MatchPlace placeNamed(const std::string& text, const Option& option) const;
    /// The model with the target, the assumptions and the excluded matches that were asked for. With `checks`, its
    /// steps are checked unless --no-verify was given. Without `fixesSizes`, --dim only says what to run with.
    EditSession open(bool checks = false, bool fixesSizes = true) const;
    /// The recipe, or else Apply all of the chosen fusions.
    EditSession::Work work(const Revision& start) const;

private:
    const std::string& knownFusion(const std::string& name) const;
    void requireExcludedMatches(const Revision& revision) const;

    const Arguments& arguments_;
    RegistryPtr registry_;
    std::string target_;
    std::vector<const Fusion*> fusions_;
};

/// Calls `work`, which fuses and exports a copy of `session`. If a match makes that export wrong, the session excludes
/// it, and the work starts again.
Report withoutWrongMatches(EditSession& session, const std::function<Report()>& work);

} // namespace fuselens::app
