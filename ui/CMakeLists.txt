# The wings of the interface, from the ground up. docs/architecture.md says what each is for.
add_wing(canvas USES fuselens_core Qt6::Widgets Qt6::Svg)
add_wing(document USES fuselens_canvas)
add_wing(report USES fuselens_document pantor::inja)
add_wing(dialogs USES fuselens_document)
add_wing(panels USES fuselens_dialogs fuselens_report)
add_wing(window USES fuselens_panels)

file(GLOB headers CONFIGURE_DEPENDS */*.h)
qt_wrap_cpp(mocs ${headers} OPTIONS --no-notes) # AUTOMOC would read all of Qt's headers for each of ours
add_library(fuselens_ui STATIC)
compile_in(fuselens_ui ${wings})
target_sources(fuselens_ui PRIVATE ${mocs})
target_include_directories(fuselens_ui PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(fuselens_ui PUBLIC FUSELENS_VERSION="${PROJECT_VERSION}")
target_link_libraries(fuselens_ui PUBLIC fuselens_core Qt6::Widgets Qt6::Svg PRIVATE pantor::inja)

file(GLOB_RECURSE resources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/*)
qt_add_resources(fuselens_ui resources BASE ${PROJECT_SOURCE_DIR}/resources FILES ${resources})
