#pragma once

namespace fuselens {

/// For the `main` of a ChildProcess. A parent that is killed cannot end its child, whose work may never finish.
void exitWithParent();

} // namespace fuselens
