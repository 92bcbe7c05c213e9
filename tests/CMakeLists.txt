find_package(Qt6 REQUIRED COMPONENTS Network Test)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(fuselens_test_support STATIC ${support})
target_link_libraries(fuselens_test_support PUBLIC fuselens_ui Qt6::Network Qt6::Test ONNX::onnx ONNX::onnx_proto
    protobuf::libprotobuf)
target_compile_definitions(fuselens_test_support PUBLIC FUSELENS_ROOT="${PROJECT_SOURCE_DIR}"
    FUSELENS_BUILD="${PROJECT_BINARY_DIR}" FUSELENS_ENVIRONMENT="${CMAKE_PREFIX_PATH}"
    FUSELENS_PROGRAM="$<TARGET_FILE:fuselens>")
target_compile_options(fuselens_test_support PUBLIC -O0)
target_precompile_headers(fuselens_test_support PRIVATE <QTest> <QtWidgets> <filesystem> <format> <random> <ranges>)
add_dependencies(fuselens_test_support fuselens)

if(CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
    set(prebuilt --include=${CMAKE_CURRENT_SOURCE_DIR}/support/prebuilt_protobuf.h)
    target_compile_options(fuselens_protos PRIVATE ${prebuilt})
    target_compile_options(fuselens-checker PRIVATE ${prebuilt})
    target_compile_options(fuselens_test_support PUBLIC ${prebuilt})
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# One program holds all suites, since linking and the heavy headers cost more than the tests do.
file(GLOB_RECURSE suites CONFIGURE_DEPENDS *_test.cpp)
add_executable(fuselens-tests main.cpp ${suites})
set_target_properties(fuselens-tests PROPERTIES AUTOMOC ON)
foreach(file IN LISTS suites)
    get_filename_component(suite ${file} NAME_WE)
    add_test(NAME ${suite} COMMAND fuselens-tests ${suite})
    set_tests_properties(${suite} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen TIMEOUT 1800)
endforeach()

add_executable(fuselens-bench benchmarks/window_bench.cpp)
add_executable(fuselens-pictures pictures.cpp)
foreach(program IN ITEMS fuselens-tests fuselens-bench fuselens-pictures)
    target_link_libraries(${program} PRIVATE fuselens_test_support)
    target_precompile_headers(${program} REUSE_FROM fuselens_test_support)
endforeach()

add_executable(fuselens-released-example release/example.cpp)
target_link_libraries(fuselens-released-example PRIVATE fuselens_core)
set_target_properties(fuselens-released-example PROPERTIES CXX_STANDARD 17)
add_dependencies(fuselens-tests fuselens-released-example)

# These are compiled in every build, so that they stay valid and are linted.
add_library(fuselens_example OBJECT ../docs/example/example.cpp)
add_library(fuselens_fuzz_target OBJECT fuzz/fuzz_target.cpp)
target_link_libraries(fuselens_example PRIVATE fuselens_core)
target_link_libraries(fuselens_fuzz_target PUBLIC fuselens_core)
if(FUSELENS_FUZZ)
    add_executable(fuselens-fuzz)
    target_link_libraries(fuselens-fuzz PRIVATE fuselens_fuzz_target)
    target_link_options(fuselens-fuzz PRIVATE -fsanitize=fuzzer)
endif()
