add_executable(sanitizer_faulty faulty.cc)
target_link_libraries(sanitizer_faulty PRIVATE howdah_common)
add_dependencies(tests sanitizer_faulty)

add_library(sanitizer_options OBJECT options.cc)
target_compile_definitions(sanitizer_options PRIVATE HOWDAH_REPORTS="${CMAKE_BINARY_DIR}/reports/report")
if(HOWDAH_SANITIZE)
  # Every program uses this library. From inside its archive, the object would never be linked.
  target_sources(howdah_common INTERFACE $<TARGET_OBJECTS:sanitizer_options>)
endif()
