find_package(Catch2 2 REQUIRED)
find_package(rapidcheck REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
add_custom_target(tests)
add_subdirectory(jobs)
add_subdirectory(unit)

add_executable(bench_generate bench/generate.cc)
add_dependencies(tests bench_generate)
