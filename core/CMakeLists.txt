# The wings of the library, from the ground up. docs/architecture.md says what each is for.
add_wing(base USES nlohmann_json::nlohmann_json)
add_wing(model USES fuselens_base ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
add_wing(files USES fuselens_model miniz::miniz)
add_wing(run USES fuselens_files)
add_wing(fuse USES fuselens_run)
add_wing(picture USES fuselens_fuse PkgConfig::Graphviz)
add_wing(compare USES fuselens_fuse)
add_wing(edits USES fuselens_compare)
add_wing(probe USES fuselens_edits)
add_wing(shrink USES fuselens_probe)
add_wing(session USES fuselens_edits)
compile_in(fuselens_run fuselens_files)
compile_in(fuselens_session fuselens_compare)
compile_in(fuselens_shrink fuselens_probe)
target_include_directories(fuselens_fuse PUBLIC include) # the public headers hold part of the pattern language

# The fusions and the rule compiler are a unit of their own, so that a change to a fusion is quick to try.
file(GLOB catalogue CONFIGURE_DEPENDS fuse/fusions/*.cpp fuse/rules/*.cpp)
get_target_property(engine fuselens_fuse SOURCES)
list(REMOVE_ITEM engine ${catalogue})
set_target_properties(fuselens_fuse PROPERTIES SOURCES "${engine}")
set_source_files_properties(fuse/fusion_files.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_library(fuselens_catalogue OBJECT ${catalogue})
target_link_libraries(fuselens_catalogue PRIVATE fuselens_fuse)
list(APPEND wings fuselens_catalogue)

# The targets' files become part of the library, hosts first.
set(built_in_targets "")
foreach(name IN ITEMS ort-cpu ort-cuda ort-directml ort-webgpu ort-coreml ort-qnn onnx openvino tensorrt)
    file(READ model/targets/${name}.json text)
    string(APPEND built_in_targets "R\"json(${text})json\",\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS model/targets/${name}.json)
endforeach()
file(CONFIGURE OUTPUT generated/built_in_targets.inc CONTENT "@built_in_targets@" @ONLY)
file(READ model/targets/ort-releases.json text)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS model/targets/ort-releases.json)
file(CONFIGURE OUTPUT generated/ort_releases.inc CONTENT "R\"json(@text@)json\"\n" @ONLY)
target_include_directories(fuselens_model PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# So do the fusions' files: a rule to be compiled at the start, and each to be shown in the window.
file(GLOB fusion_files CONFIGURE_DEPENDS fuse/fusions/*.rule fuse/fusions/*.cpp)
set(built_in_fusions "")
foreach(file IN LISTS fusion_files)
    file(READ ${file} text)
    cmake_path(GET file FILENAME name)
    string(APPEND built_in_fusions "{\"${name}\", R\"file(${text})file\"},\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${fusion_files})
file(CONFIGURE OUTPUT generated/built_in_fusions.inc CONTENT "@built_in_fusions@" @ONLY)
target_include_directories(fuselens_fuse PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# These hold the loops over all nodes. Elsewhere -O2 buys little, and takes half as long again to compile as -O1.
# Inlining larger functions would add an eighth to that.
foreach(wing IN ITEMS model run fuse session)
    target_compile_options(fuselens_${wing} PRIVATE "$<$<CONFIG:Release>:-O2;-fno-inline-functions>")
endforeach()
target_compile_options(fuselens_shrink PRIVATE $<$<CONFIG:Release>:-O3>) # loops over all elements

find_library(GRAPHVIZ_DOT_LAYOUT gvplugin_dot_layout HINTS ${Graphviz_LIBRARY_DIRS} PATH_SUFFIXES graphviz REQUIRED)
add_library(fuselens_core SHARED)
target_link_libraries(fuselens_core PRIVATE ${wings} ${GRAPHVIZ_DOT_LAYOUT})
foreach(wing IN LISTS wings)
    target_include_directories(fuselens_core INTERFACE $<TARGET_PROPERTY:${wing},INCLUDE_DIRECTORIES>)
endforeach()
cmake_path(GET GRAPHVIZ_DOT_LAYOUT PARENT_PATH graphviz_plugins)
target_link_options(fuselens_core PRIVATE LINKER:-Bsymbolic-functions) # calls within the library are direct
target_link_options(fuselens_core INTERFACE LINKER:-rpath-link,${graphviz_plugins}:${graphviz_plugins}/..)

# The child processes, which hold what may crash or never end. The core looks for them beside itself.
add_executable(fuselens-checker files/checker_main.cpp)
target_link_libraries(fuselens-checker PRIVATE fuselens_base ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
add_executable(fuselens-runner run/runtime/runner_main.cpp)
find_library(ONNXRUNTIME onnxruntime REQUIRED)
find_path(ONNXRUNTIME_HEADERS onnxruntime_cxx_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session REQUIRED)
target_link_libraries(fuselens-runner PRIVATE fuselens_base ${ONNXRUNTIME})
target_include_directories(fuselens-runner PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(fuselens-runner SYSTEM PRIVATE ${ONNXRUNTIME_HEADERS})
configure_file(run/runtime/runner.py ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/runner.py COPYONLY)
foreach(child IN ITEMS fuselens-checker fuselens-runner)
    set_target_properties(${child} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
    add_dependencies(fuselens_core ${child})
endforeach()
