add_executable(bench_generate generate.cc)
add_executable(bench_client client_driver.cc)
target_link_libraries(bench_client PRIVATE howdah_client)
add_executable(bench_load load/call_window.cc load/main.cc load/simulated_datanode.cc)
target_link_libraries(bench_load PRIVATE howdah_common)

add_custom_target(bench DEPENDS bench_generate bench_client bench_load)
add_dependencies(tests bench)
