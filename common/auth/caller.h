// Who is at the other end of a connection.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/net.h"

namespace howdah::auth {

enum class Proof { kSocketOwner, kToken };

struct Caller {
  std::string user;                 // Whose rights the calls have.
  std::vector<std::string> groups;  // The user's groups on this machine, as of the login.
  std::string proven_user;          // Differs from `user` when a superuser has claimed another name.
  Proof proof = Proof::kSocketOwner;
  std::string token_kind;  // These two are empty without a token.
  std::string token_identifier;
  bool is_daemon = false;     // Proved the cluster key, and claimed no other name.
  bool is_superuser = false;  // A daemon, the server's own account, or a member of the superuser group.
  Endpoint peer;

  bool IsInGroup(std::string_view group) const;
};

// Whether a user or a group may be called this: 1 to 255 bytes of printable UTF-8.
bool IsValidName(std::string_view name);

// Completes a caller of whom the proof, the token and `proven_user` are known. Throws kAccessDenied if
// `claimed_user` is another name (empty is none) and the caller is not a superuser.
Caller Admit(Caller proven, std::string_view claimed_user, std::string_view superuser_group);

}  // namespace howdah::auth
