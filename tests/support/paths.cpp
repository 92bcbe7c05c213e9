#include "tests/support/paths.h"

namespace fuselens::tests {

const char* const projectFolder = FUSELENS_ROOT;
const char* const buildFolder = FUSELENS_BUILD;
const char* const environmentFolder = FUSELENS_ENVIRONMENT;
const char* const fuselensProgram = FUSELENS_BUILD "/bin/fuselens";

} // namespace fuselens::tests
