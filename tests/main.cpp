#include "tests/support/suite.h"

#include <iostream>
#include <memory>
#include <ranges>

/// fuselens-tests SUITE [QtTest's arguments]
int main(int argc, char** argv) {
    using fuselens::tests::suites;
    if (argc < 2 || !suites().contains(argv[1])) {
        std::cerr << "Name one of the suites: " << fuselens::joined(suites() | std::views::keys, ", ") << '\n';
        return 2;
    }
    const fuselens::tests::Sandbox sandbox(argc, argv);
    const std::unique_ptr<QObject> suite(suites()[argv[1]]());
    return QTest::qExec(suite.get(), argc - 1, argv + 1);
}
