# Most of the time to compile or lint a file goes to the standard headers. With CMAKE_UNITY_BUILD, which the lint and
# sanitizer builds set, each folder is therefore one translation unit, and its files' private names must differ.
if(CMAKE_UNITY_BUILD)
  add_compile_options(-Wno-shadow)
endif()

function(wavesmith_unite_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  # Each command has its own `run`, src/api/cpp has two types of each name, and the tables are not linted.
  list(FILTER sources EXCLUDE REGEX "/src/(cli/|cli/llvm/|api/cpp/)[^/]*$|/src/isa/tables.cpp")
  foreach(source ${sources})
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${source})
    cmake_path(REMOVE_FILENAME folder)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
