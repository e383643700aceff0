if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_executable(minimal_list EXCLUDE_FROM_ALL minimal_list.c)
endif()
