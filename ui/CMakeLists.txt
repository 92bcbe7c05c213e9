file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(fuselens_ui STATIC ${sources})
set_target_properties(fuselens_ui PROPERTIES AUTOMOC ON)
target_link_libraries(fuselens_ui PUBLIC fuselens_core Qt6::Widgets PRIVATE Qt6::Svg)
target_compile_definitions(fuselens_ui PUBLIC FUSELENS_VERSION="${PROJECT_VERSION}")
target_precompile_headers(fuselens_ui PRIVATE <QtWidgets> <filesystem> <format> <ranges>)

file(GLOB_RECURSE resources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/*)
qt_add_resources(fuselens_ui resources BASE ${PROJECT_SOURCE_DIR}/resources FILES ${resources})
