# `cmake --install`, and the Debian package that CPack makes of the same files.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS wavesmith_program wavesmith_shared wavesmith_static EXPORT wavesmith
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/wavesmith TYPE INCLUDE)
install(DIRECTORY docs/ examples TYPE DOC PATTERN __pycache__ EXCLUDE)
wavesmith_install_notices(${CMAKE_INSTALL_DOCDIR})

# The program writes its own manual page and completions.
function(install_help file folder)
  set(output ${PROJECT_BINARY_DIR}/help/${file})
  add_custom_command(OUTPUT ${output} COMMAND wavesmith_program help ${ARGN} > ${output} DEPENDS wavesmith_program VERBATIM)
  target_sources(wavesmith_help PRIVATE ${output})
  install(FILES ${output} DESTINATION ${folder})
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/help)
  add_custom_target(wavesmith_help ALL)
  install_help(wavesmith.1 ${CMAKE_INSTALL_MANDIR}/man1 --manual)
  install_help(wavesmith ${CMAKE_INSTALL_DATADIR}/bash-completion/completions --completions bash)
  install_help(_wavesmith ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions --completions zsh)
  install_help(wavesmith.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d --completions fish)
endif()

# The libraries name their dependencies by linker flags, so the exported targets are the whole package.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/wavesmith)
install(EXPORT wavesmith NAMESPACE wavesmith:: FILE wavesmith-targets.cmake DESTINATION ${package_folder})
file(CONFIGURE OUTPUT wavesmith-config.cmake CONTENT [[include("${CMAKE_CURRENT_LIST_DIR}/wavesmith-targets.cmake")
]] @ONLY)
write_basic_package_version_file(wavesmith-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/wavesmith-config.cmake ${PROJECT_BINARY_DIR}/wavesmith-config-version.cmake
        DESTINATION ${package_folder})

# Paths are relative to the file, so they hold for any `--prefix`.
file(RELATIVE_PATH pc_includes ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(pc_private ${WAVESMITH_DEPENDENCIES} ${WAVESMITH_RUNTIME})
list(TRANSFORM pc_private PREPEND -l REGEX "^[^-]")
list(JOIN pc_private " " pc_private)
configure_file(cmake/wavesmith.pc.in wavesmith.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/wavesmith.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The Wavesmith project" CACHE STRING "The package's maintainer")
  set(CPACK_PACKAGE_DESCRIPTION "The wavesmith program, and its libraries and headers for C and C++.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # Only the static library needs these.
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libiberty-dev, libmd-dev, libxxhash-dev, libyaml-dev, libzstd-dev, zlib1g-dev")
  file(CONFIGURE OUTPUT debian/triggers CONTENT "activate-noawait ldconfig\n")
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/debian/triggers)
  include(CPack)
endif()
