// The sanitizers' settings. They are built into each program, since tasks do not inherit the environment.

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the sanitizers choose the names.
extern "C" {

const char* __asan_default_options() { return "log_path=" HOWDAH_REPORTS; }

const char* __lsan_default_options() { return "print_suppressions=0"; }

const char* __lsan_default_suppressions() {
  return
      // MIT Kerberos 1.20 loses a principal when gss_acquire_cred_from finds no key for it.
      "leak:krb5_copy_principal\n"
      // Cyrus SASL's GSSAPI plugin can lose a name. The stack ends in the library that made it.
      "leak:libgssapi_krb5.so\n"
      // zookeeper_close queues the failure of each open call for a thread that it has already stopped.
      "leak:^add_completion\n";
}

const char* __ubsan_default_options() { return "log_path=" HOWDAH_REPORTS ":print_stacktrace=1"; }

// A daemon that exits at a crash point joins no threads.
const char* __tsan_default_options() {
  return "log_path=" HOWDAH_REPORTS ":atexit_sleep_ms=0:exitcode=0:report_thread_leaks=0";
}

// It sees libraries copy and free memory, but not the atomic operations that order them.
const char* __tsan_default_suppressions() {
  return "race:librocksdb.so\n"
         // RocksDB's first writer copies the others' batches, through libstdc++, so no frame of its own
         // shows.
         "race:ReplicaIndex::Apply\n"
         "race:PutNowOrLater\n"
         // libstdc++ counts the references to an exception.
         "race:exception_ptr::_M_release\n"
         "race:runtime_error::~runtime_error\n";
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
