// The sanitizers' settings. They are built into each program, since tasks do not inherit the environment.

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the sanitizers choose the names.
extern "C" {

const char* __asan_default_options() { return "log_path=" HOWDAH_REPORTS; }

const char* __lsan_default_options() { return "print_suppressions=0"; }

// MIT Kerberos 1.20 loses a principal when gss_acquire_cred_from finds no key for it.
const char* __lsan_default_suppressions() { return "leak:krb5_copy_principal\n"; }

const char* __ubsan_default_options() { return "log_path=" HOWDAH_REPORTS ":print_stacktrace=1"; }

const char* __tsan_default_options() { return "log_path=" HOWDAH_REPORTS ":atexit_sleep_ms=0:exitcode=0"; }

// ThreadSanitizer sees RocksDB copy and free memory, but not the atomic operations that order them.
const char* __tsan_default_suppressions() { return "race:librocksdb.so\n"; }

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
