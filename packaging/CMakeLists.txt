# What `cmake --install` installs. scripts/bundle.sh then adds the libraries that it needs, the manual page and licences.
set_target_properties(fuselens PROPERTIES INSTALL_RPATH $ORIGIN/../lib/fuselens)
set_target_properties(fuselens_core PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/graphviz")
set_target_properties(fuselens-checker fuselens-runner fuselens-media PROPERTIES INSTALL_RPATH $ORIGIN)
# Otherwise CMake makes room for the later change with empty entries, which stand for the current folder.
set_target_properties(fuselens fuselens_core fuselens-checker fuselens-runner fuselens-media PROPERTIES
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS fuselens DESTINATION bin)
install(TARGETS fuselens_core fuselens-checker fuselens-runner fuselens-media DESTINATION lib/fuselens)
install(FILES ../core/run/runtime/runner.py ../core/run/inputs/tokenizer_main.py DESTINATION lib/fuselens)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(FuselensConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ../core/include/fuselens DESTINATION include)
install(FILES FuselensConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/FuselensConfigVersion.cmake DESTINATION lib/cmake/Fuselens)

install(FILES desktop/fuselens.desktop DESTINATION share/applications)
install(FILES desktop/org.fuselens.fuselens.metainfo.xml DESTINATION share/metainfo)
install(FILES desktop/mime.xml DESTINATION share/mime/packages RENAME fuselens.xml)
install(FILES ../resources/icon.svg DESTINATION share/icons/hicolor/scalable/apps RENAME fuselens.svg)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME fuselens)
