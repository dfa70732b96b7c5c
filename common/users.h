// The operating system's accounts. Every function may be called from any thread.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace howdah {

struct Account {
  std::string name;
  uid_t uid = 0;
  gid_t gid = 0;
  std::string home;
};

std::optional<Account> FindAccount(const std::string& name);
std::optional<gid_t> FindGroup(const std::string& name);
// Every group of the account, its primary one included.
std::vector<gid_t> GroupsOf(const Account& account);

// The name, or the number as text if it has none.
std::string UserName(uid_t uid);
std::string GroupName(gid_t gid);

std::string CurrentUserName();
// $HOME, else the account's home.
std::string HomeFolder();

}  // namespace howdah
