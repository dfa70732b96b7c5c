add_executable(bench_generate generate.cc)
add_executable(bench_digest digest.cc)
add_executable(bench_client client_driver.cc)
target_link_libraries(bench_client PRIVATE howdah_client)
add_executable(bench_keysort cluster_jobs/keysort.cc)
target_link_libraries(bench_keysort PRIVATE howdah_mapreduce)

add_library(bench_calls STATIC load/call_window.cc load/simulated_datanode.cc load/steps.cc)
target_link_libraries(bench_calls PUBLIC howdah_common)
add_executable(bench_load load/main.cc)
target_link_libraries(bench_load PRIVATE bench_calls)
add_executable(bench_datanodes fleet/datanodes.cc)
target_link_libraries(bench_datanodes PRIVATE bench_calls)
add_executable(bench_nodemanagers fleet/nodemanagers.cc)
target_link_libraries(bench_nodemanagers PRIVATE howdah_mapreduce)

add_custom_target(bench DEPENDS bench_generate bench_digest bench_client bench_keysort bench_load
  bench_datanodes bench_nodemanagers)
add_dependencies(tests bench)
