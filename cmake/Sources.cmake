# Adds C++ files to a target; with GPUVET_UNITY, as one file, since most of the time goes into headers.
# CMake's own unity files will not do: clang's analyser looks into the files that another includes only when that one
# has "UnifiedSource" in its name.
function(gpuvet_sources target)
  set(groups "")
  foreach(source ${ARGN})
    # These have flags or macros of their own.
    if(NOT GPUVET_UNITY OR source MATCHES "/(main|command_line|product_version|empty)\\.cpp$")
      target_sources(${target} PRIVATE "${source}")
      continue()
    endif()
    file(RELATIVE_PATH path "${PROJECT_SOURCE_DIR}" "${source}")
    # The scanner is too large for one.
    string(REGEX MATCH "^(scanner/)?[^/]+" directory "${path}")
    string(MAKE_C_IDENTIFIER "${directory}" group)
    list(APPEND groups ${group})
    string(APPEND includes_${group} "#include \"${path}\"  // NOLINT(bugprone-suspicious-include)\n")
  endforeach()
  list(REMOVE_DUPLICATES groups)
  foreach(group ${groups})
    set(unified "${CMAKE_CURRENT_BINARY_DIR}/unity/UnifiedSource-${target}-${group}.cpp")
    file(CONFIGURE OUTPUT "${unified}" CONTENT "${includes_${group}}")
    target_sources(${target} PRIVATE "${unified}")
    # GCC takes an included file for a header, where a type in an anonymous namespace would be a mistake.
    set_source_files_properties("${unified}" PROPERTIES
      COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  endforeach()
endfunction()
