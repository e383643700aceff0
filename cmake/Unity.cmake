# Compiles each directory of a target, with its subdirectories, as one file. Most of the time of the
# compiler and of clang-tidy goes into the standard templates, which are then handled once for all.
# Some small directories share a file.
function(imgcheck_unite target)
  set(shared_files analysis-catalog-reach fleet-kubernetes-machine locate-lock-registry judge-plan
                   inventory-job-matrix)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    get_filename_component(path "${source}" ABSOLUTE)
    file(RELATIVE_PATH path "${PROJECT_SOURCE_DIR}" "${path}")
    string(REGEX REPLACE "^(src/|tests/)?([^/]+)/.*" "\\2" group "${path}")
    foreach(shared IN LISTS shared_files)
      if("-${shared}-" MATCHES "-${group}-")
        string(REPLACE "-" "_" group "${shared}")
      endif()
    endforeach()
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${group}")
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${IMGCHECK_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()
