#include "common/users.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

namespace howdah {
namespace {

// Runs one of the getXXX_r functions, and converts its entry while the buffer behind it lives.
template <typename Entry, typename Key, typename Convert>
auto LookUp(int (*get)(Key, Entry*, char*, size_t, Entry**), Key key, Convert convert) {
  std::vector<char> buffer(4096);
  Entry entry{};
  Entry* found = nullptr;
  while (get(key, &entry, buffer.data(), buffer.size(), &found) == ERANGE) buffer.resize(buffer.size() * 4);
  return found == nullptr ? std::nullopt : std::optional(convert(entry));
}

Account ToAccount(const passwd& entry) { return {entry.pw_name, entry.pw_uid, entry.pw_gid, entry.pw_dir}; }

}  // namespace

std::optional<Account> FindAccount(const std::string& name) {
  return LookUp(getpwnam_r, name.c_str(), ToAccount);
}

std::optional<gid_t> FindGroup(const std::string& name) {
  return LookUp(getgrnam_r, name.c_str(), [](const group& entry) { return entry.gr_gid; });
}

std::vector<gid_t> GroupsOf(const Account& account) {
  std::vector<gid_t> groups(16);
  int count = static_cast<int>(groups.size());
  while (getgrouplist(account.name.c_str(), account.gid, groups.data(), &count) < 0) groups.resize(count);
  groups.resize(count);
  return groups;
}

std::string UserName(uid_t uid) {
  const auto account = LookUp(getpwuid_r, uid, ToAccount);
  return account ? account->name : std::to_string(uid);
}

std::string GroupName(gid_t gid) {
  return LookUp(getgrgid_r, gid, [](const group& entry) { return std::string(entry.gr_name); })
      .value_or(std::to_string(gid));
}

std::string CurrentUserName() { return UserName(geteuid()); }

std::string HomeFolder() {
  if (const char* home = std::getenv("HOME"); home != nullptr && *home != '\0') return home;
  return LookUp(getpwuid_r, geteuid(), ToAccount).value_or(Account{.home = "/"}).home;
}

}  // namespace howdah
