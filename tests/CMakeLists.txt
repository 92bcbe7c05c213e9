find_package(Qt6 REQUIRED COMPONENTS Network Test)
set_property(TARGET Qt6::Test PROPERTY INTERFACE_COMPILE_DEFINITIONS QT_TESTLIB_LIB) # the others name this checkout

include_directories(${PROJECT_SOURCE_DIR})

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(fuselens_test_support STATIC ${support})
target_link_libraries(fuselens_test_support PUBLIC fuselens_ui Qt6::Network Qt6::Test ONNX::onnx ONNX::onnx_proto
    protobuf::libprotobuf)
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
    "FUSELENS_ROOT=\"${PROJECT_SOURCE_DIR}\";FUSELENS_BUILD=\"${PROJECT_BINARY_DIR}\";FUSELENS_ENVIRONMENT=\"${CMAKE_PREFIX_PATH}\"")
target_compile_options(fuselens_test_support PUBLIC -O0)
add_dependencies(fuselens_test_support fuselens)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# One program holds all suites, since linking and the heavy headers cost more than the tests do.
file(GLOB_RECURSE suites CONFIGURE_DEPENDS *_test.cpp)
add_executable(fuselens-tests main.cpp ${suites})
set_target_properties(fuselens-tests PROPERTIES AUTOMOC ON)
set_target_properties(fuselens-tests PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(file IN LISTS suites)
    string(REGEX MATCH "/tests/core/[a-z]*/[^/]*$" is_of_core ${file})
    if(is_of_core)
        set_source_files_properties(${file} PROPERTIES UNITY_GROUP core)
    else()
        set_source_files_properties(${file} PROPERTIES UNITY_GROUP program)
    endif()
    get_filename_component(suite ${file} NAME_WE)
    if(NOT suite STREQUAL cases_test)
        add_test(NAME ${suite} COMMAND fuselens-tests ${suite})
        set_tests_properties(${suite} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen TIMEOUT 1800)
        if(file MATCHES "/tests/ui/[^/]*$")
            set_tests_properties(${suite} PROPERTIES LABELS ui) # ./run threads runs these
        endif()
    endif()
endforeach()

file(GLOB case_files CONFIGURE_DEPENDS core/fuse/fusions/*.cases)
foreach(file IN LISTS case_files)
    get_filename_component(fusion ${file} NAME_WE)
    add_test(NAME fusion/${fusion} COMMAND fuselens-tests cases_test)
    set_tests_properties(fusion/${fusion} PROPERTIES ENVIRONMENT "QT_QPA_PLATFORM=offscreen;FUSELENS_FUSION=${fusion}")
endforeach()

# ./run test names the Python.
file(GLOB python_suites CONFIGURE_DEPENDS python/test_*.py)
foreach(file IN LISTS python_suites)
    get_filename_component(suite ${file} NAME_WE)
    add_test(NAME python/${suite} COMMAND sh -c [[exec "${FUSELENS_PYTHON:-python3}" -m pytest "$0"]] ${file})
    set_tests_properties(python/${suite} PROPERTIES ENVIRONMENT
        "PYTHONPATH=${PROJECT_SOURCE_DIR}/python;PYTHONDONTWRITEBYTECODE=1;FUSELENS_PROGRAM=$<TARGET_FILE:fuselens>")
endforeach()

add_executable(fuselens-bench benchmarks/window_bench.cpp)
add_executable(fuselens-pictures pictures.cpp)
foreach(program IN ITEMS fuselens-tests fuselens-bench fuselens-pictures)
    target_link_libraries(${program} PRIVATE fuselens_test_support)
endforeach()

add_executable(fuselens-rules-bench benchmarks/rules_bench.cpp)
target_link_libraries(fuselens-rules-bench PRIVATE fuselens_core)

add_library(fuselens-telemetry-probe MODULE packaging/telemetry_probe.cpp)
set_target_properties(fuselens-telemetry-probe PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(fuselens-tests fuselens-telemetry-probe)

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
