# The libraries that are linked into the program and the module ask that their notices go along. Those are gathered from
# the packages that the build uses, so they are always of the right versions.
set(WAVESMITH_NOTICE_PACKAGES
    libc6 libstdc++6 libfmt-dev libiberty-dev libmd-dev libmsgpack-dev libutfcpp-dev libxxhash-dev libyaml-dev libzstd-dev
    rapidjson-dev robin-map-dev zlib1g-dev
    CACHE STRING "Debian packages, or the paths of files with their notices")

# Further arguments are more such files.
function(wavesmith_install_notices destination)
  set(text "Wavesmith's binaries contain code from these libraries. Each has its own terms.\n")
  set(common "")
  foreach(package ${WAVESMITH_NOTICE_PACKAGES} ${ARGN})
    cmake_path(ABSOLUTE_PATH package BASE_DIRECTORY /usr/share/doc OUTPUT_VARIABLE file)
    if(IS_DIRECTORY ${file})
      set(file ${file}/copyright)
    else()
      string(REGEX REPLACE ".*/([^/]+)\\.dist-info/.*" "\\1" package ${package})
    endif()
    if(NOT EXISTS ${file})
      message(WARNING "The notice of ${package} is missing. Before you pass a package on, set WAVESMITH_NOTICE_PACKAGES.")
      continue()
    endif()
    file(READ ${file} notice)
    string(APPEND text "\n======== ${package} ========\n\n${notice}")
    string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z]+(-[0-9](\\.[0-9])?)?" named "${notice}")
    list(APPEND common ${named})
  endforeach()
  # Debian's notices refer to these, which another system lacks.
  list(REMOVE_DUPLICATES common)
  foreach(file ${common})
    if(EXISTS ${file})
      file(READ ${file} notice)
      string(APPEND text "\n======== ${file} ========\n\n${notice}")
    endif()
  endforeach()
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/THIRD-PARTY-NOTICES.txt "${text}")
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/THIRD-PARTY-NOTICES.txt DESTINATION ${destination})
endfunction()
