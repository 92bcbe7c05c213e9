file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "_main.cpp$")

# The files that include protobuf's and libonnx's headers, which are slow to compile.
set(proto_sources ${sources})
list(FILTER proto_sources INCLUDE REGEX "^io/|libonnx_rules|runnable")
list(REMOVE_ITEM sources ${proto_sources})
add_library(fuselens_protos OBJECT ${proto_sources})
target_include_directories(fuselens_protos PRIVATE ${PROJECT_SOURCE_DIR} include)
target_link_libraries(fuselens_protos PUBLIC ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
target_precompile_headers(fuselens_protos PRIVATE <onnx/onnx_pb.h> <onnx/defs/schema.h> <filesystem> <format> <ranges>)

find_library(GRAPHVIZ_DOT_LAYOUT gvplugin_dot_layout HINTS ${Graphviz_LIBRARY_DIRS} PATH_SUFFIXES graphviz REQUIRED)
find_library(LIBDEFLATE deflate REQUIRED)
add_library(fuselens_core SHARED ${sources})
target_include_directories(fuselens_core PUBLIC ${PROJECT_SOURCE_DIR} include)
target_link_libraries(fuselens_core PRIVATE fuselens_protos PkgConfig::Graphviz ${GRAPHVIZ_DOT_LAYOUT}
    ${LIBDEFLATE} nlohmann_json::nlohmann_json)
cmake_path(GET GRAPHVIZ_DOT_LAYOUT PARENT_PATH graphviz_plugins)
target_link_options(fuselens_core PRIVATE LINKER:-Bsymbolic-functions) # calls within the library are direct
target_link_options(fuselens_core INTERFACE LINKER:-rpath-link,${graphviz_plugins}:${graphviz_plugins}/..)
target_precompile_headers(fuselens_core PRIVATE <algorithm> <filesystem> <format> <functional> <map> <memory> <ranges>
    <set> <unordered_map> <variant>)

# The child processes, which hold what may crash or never end. The core looks for them beside itself.
add_executable(fuselens-checker io/checker_main.cpp base/channel.cpp base/child.cpp)
target_link_libraries(fuselens-checker PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
add_executable(fuselens-runner verify/runner_main.cpp base/channel.cpp base/child.cpp base/process.cpp)
target_link_libraries(fuselens-runner PRIVATE onnxruntime::onnxruntime)
get_target_property(runtime_headers onnxruntime::onnxruntime INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(fuselens-runner SYSTEM PRIVATE ${runtime_headers}/core/session) # which its target omits
foreach(child IN ITEMS fuselens-checker fuselens-runner)
    target_include_directories(${child} PRIVATE ${PROJECT_SOURCE_DIR})
    set_target_properties(${child} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
    add_dependencies(fuselens_core ${child})
endforeach()
