# Every library comes from the system; scripts/packages.sh lists the Debian packages.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Boost 1.81 REQUIRED COMPONENTS json)
find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED)
set(Protobuf_USE_STATIC_LIBS ON)
find_package(Protobuf REQUIRED)
find_package(pugixml REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET libhwy-contrib libhwy)
pkg_check_modules(Isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(Jemalloc REQUIRED IMPORTED_TARGET jemalloc)
pkg_check_modules(Sasl REQUIRED IMPORTED_TARGET libsasl2)

# Linked statically, as Protobuf is: both make many tiny calls and use thread-local variables, which cost more
# in a shared library.
find_library(ROCKSDB_ARCHIVE librocksdb.a REQUIRED)
add_library(RocksDB INTERFACE)
target_link_libraries(RocksDB INTERFACE ${ROCKSDB_ARCHIVE} libbz2.a liblz4.a libsnappy.a libz.a libzstd.a)
if(HOWDAH_SANITIZE STREQUAL thread)
  # Only a shared library can be named in a suppression.
  set_property(TARGET RocksDB PROPERTY INTERFACE_LINK_LIBRARIES rocksdb)
endif()

# Linked statically, so that commands that never use it do not pay for loading it.
find_library(ZOOKEEPER_ARCHIVE libzookeeper_mt.a REQUIRED)
add_library(ZooKeeper INTERFACE)
target_link_libraries(ZooKeeper INTERFACE ${ZOOKEEPER_ARCHIVE})
