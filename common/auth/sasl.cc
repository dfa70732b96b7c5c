#include "common/auth/sasl.h"

#include <fmt/core.h>
#include <sasl/sasl.h>
#include <sasl/saslplug.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <exception>
#include <mutex>
#include <set>
#include <vector>

#include "common/auth/sasl_library.h"
#include "common/auth/stand_in_host_name.h"
#include "common/byte_coding.h"
#include "common/error.h"
#include "common/http/url.h"
#include "common/text.h"

namespace howdah::auth {
namespace {

using cyrus::Callback;
using cyrus::CheckSetUp;
using cyrus::Conversation;

constexpr const char* kService = "";
constexpr const char* kPasswordPlugin = "howdah";

std::string IdentifierIn(std::string_view text) {
  if (const auto bytes = FromBase64(text)) return *bytes;
  throw Error(ErrorCode::kInvalidToken, "the token's identifier is not in base64");
}

[[noreturn]] void ThrowMalformed(std::string_view role) {
  throw Error(ErrorCode::kInvalidToken, fmt::format("the {} {} is malformed", kSaslMechanism, role));
}

std::string_view TakeWord(std::string_view& text) {
  const auto is_plain = [](uint8_t byte) {
    return std::isalnum(byte) != 0 || byte == '-' || byte == '_' || byte == '.';
  };
  const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_plain));
  text = Trim(text.substr(word.size()));
  return word;
}

bool TakeSign(std::string_view& text, char sign) {
  if (!text.starts_with(sign)) return false;
  text = Trim(text.substr(1));
  return true;
}

// The library leaks the first value of a name that comes twice, so anybody could fill our memory. Its parser
// is lax, so only the plain form of a list will do: in any other, it might find names that we do not.
void RequireDistinctNames(std::string_view list, std::string_view role) {
  std::set<std::string> names;
  for (list = Trim(list); !list.empty();) {
    if (!names.insert(http::LowerCase(TakeWord(list))).second || !TakeSign(list, '=')) ThrowMalformed(role);
    if (list.starts_with('"')) {
      size_t end = 1;
      while (end < list.size() && list[end] != '"') end += list[end] == '\\' ? 2 : 1;
      if (end >= list.size()) ThrowMalformed(role);
      list = Trim(list.substr(end + 1));
    } else {
      TakeWord(list);
    }
    if (!list.empty() && !TakeSign(list, ',')) ThrowMalformed(role);
  }
}

// The server's library asks a plug-in for passwords. This is what ours works on during one Verify.
struct PasswordLookup {
  void Find(std::string_view user) {
    if (!login.identifier.empty()) return;
    const std::string identifier = IdentifierIn(user.substr(0, user.find('@')));
    for (const TokenVerifier& verifier : verifiers) {
      if (auto grant = verifier(identifier)) {
        login = {identifier, std::move(*grant)};
        return;
      }
    }
    throw Error(ErrorCode::kInvalidToken, "the token is of a kind that this server does not accept");
  }

  std::span<const TokenVerifier> verifiers;
  SaslServer::Login login;
  std::exception_ptr failure;
};

// Null in a Kerberos login, which needs no password but asks for one.
thread_local PasswordLookup* current_lookup = nullptr;

int SupplyPassword(void*, sasl_server_params_t* server, unsigned flags, const char* user, unsigned size) {
  if (current_lookup == nullptr) return SASL_NOUSER;
  if ((flags & SASL_AUXPROP_AUTHZID) != 0 && !current_lookup->login.identifier.empty()) return SASL_OK;
  try {
    current_lookup->Find({user, size});
  } catch (const std::exception&) {
    current_lookup->failure = std::current_exception();
    return SASL_NOUSER;
  }
  const std::string password = ToBase64(current_lookup->login.grant.password);
  server->utils->prop_erase(server->propctx, SASL_AUX_PASSWORD);
  return server->utils->prop_set(server->propctx, SASL_AUX_PASSWORD, password.data(),
                                 static_cast<int>(password.size()));
}

int DescribePasswordPlugin(const sasl_utils_t*, int, int* version, sasl_auxprop_plug_t** plugin,
                           const char*) {
  static sasl_auxprop_plug_t description{.auxprop_lookup = SupplyPassword,
                                         .name = const_cast<char*>(kPasswordPlugin)};
  *version = SASL_AUXPROP_PLUG_VERSION;
  *plugin = &description;
  return SASL_OK;
}

}  // namespace

struct SaslServer::State {
  std::span<const TokenVerifier> verifiers;
  Conversation conversation;
};

SaslServer::SaslServer(std::span<const TokenVerifier> verifiers) : state_(std::make_unique<State>()) {
  state_->verifiers = verifiers;
  const std::lock_guard lock(cyrus::Mutex());
  cyrus::SetUpServer();
  static const int added = sasl_auxprop_add_plugin(kPasswordPlugin, DescribePasswordPlugin);
  CheckSetUp(added);
  CheckSetUp(sasl_server_new(kService, kSaslServerId, nullptr, nullptr, nullptr, nullptr, SASL_SUCCESS_DATA,
                             &state_->conversation.handle));
  state_->conversation.AuthenticateOnly();
}

SaslServer::~SaslServer() = default;

std::string SaslServer::Challenge() {
  const std::lock_guard lock(cyrus::Mutex());
  const char* output = nullptr;
  unsigned size = 0;
  CheckSetUp(sasl_server_start(state_->conversation.handle, kSaslMechanism, nullptr, 0, &output, &size));
  return {output, size};
}

SaslServer::Login SaslServer::Verify(std::string_view response) {
  RequireDistinctNames(response, "response");
  const std::lock_guard lock(cyrus::Mutex());
  PasswordLookup lookup{.verifiers = state_->verifiers};
  current_lookup = &lookup;
  const char* output = nullptr;
  unsigned size = 0;
  const std::string terminated(response);
  const int result =
      sasl_server_step(state_->conversation.handle, terminated.c_str(), terminated.size(), &output, &size);
  current_lookup = nullptr;
  if (lookup.failure) std::rethrow_exception(lookup.failure);
  if (lookup.login.identifier.empty()) ThrowMalformed("response");
  if (result != SASL_OK) {
    throw Error(ErrorCode::kInvalidToken,
                fmt::format("the {} token has the wrong password; was it made with another cluster's key "
                            "(howdah.cluster.key.file)?",
                            lookup.login.grant.kind));
  }
  lookup.login.confirmation.assign(output, size);
  return std::move(lookup.login);
}

struct SaslClient::State {
  static int SupplyName(void* state, int id, const char** name, unsigned* size) {
    const std::string_view chosen =
        id == SASL_CB_AUTHNAME ? std::string_view(static_cast<State*>(state)->name) : "";
    *name = chosen.data();
    if (size != nullptr) *size = chosen.size();
    return SASL_OK;
  }

  static int SupplySecret(sasl_conn_t*, void* state, int, sasl_secret_t** secret) {
    *secret = reinterpret_cast<sasl_secret_t*>(static_cast<State*>(state)->secret.data());
    return SASL_OK;
  }

  std::string Step(std::string_view input, int expected) const {
    const std::lock_guard lock(cyrus::Mutex());
    const char* output = nullptr;
    unsigned size = 0;
    const std::string terminated(input);
    if (sasl_client_step(conversation.handle, terminated.c_str(), terminated.size(), nullptr, &output,
                         &size) != expected) {
      throw Error(ErrorCode::kInvalidToken, fmt::format("the server failed its part of the token login: {}",
                                                        Printable(sasl_errdetail(conversation.handle))));
    }
    return output == nullptr ? std::string() : std::string(output, size);
  }

  std::string name;
  std::vector<char> secret;  // A sasl_secret_t.
  std::array<sasl_callback_t, 4> callbacks = {
      Callback(SASL_CB_AUTHNAME, SupplyName, this), Callback(SASL_CB_USER, SupplyName, this),
      Callback(SASL_CB_PASS, SupplySecret, this), sasl_callback_t{SASL_CB_LIST_END}};
  Conversation conversation;
};

void LoadSaslClient() {
  const std::lock_guard lock(cyrus::Mutex());
  cyrus::SetUpClient();
}

SaslClient::SaslClient(const Token& token) : state_(std::make_unique<State>()) {
  if (token.identifier().empty() || token.identifier().size() > kMaxTokenIdentifierBytes) {
    throw Error(ErrorCode::kInvalidToken,
                fmt::format("a token's identifier must have 1 to {} bytes", kMaxTokenIdentifierBytes));
  }
  state_->name = ToBase64(token.identifier());
  const std::string password = ToBase64(token.password());
  const sasl_secret_t header{.len = password.size()};
  state_->secret.resize(sizeof header + password.size());
  std::memcpy(state_->secret.data(), &header.len, sizeof header.len);
  password.copy(&state_->secret[offsetof(sasl_secret_t, data)], password.size());

  LoadSaslClient();
  const std::lock_guard lock(cyrus::Mutex());
  const StandInHostName stand_in;
  CheckSetUp(sasl_client_new(kService, kSaslServerId, nullptr, nullptr, state_->callbacks.data(),
                             SASL_SUCCESS_DATA, &state_->conversation.handle));
  state_->conversation.AuthenticateOnly();
  // With no room for a first message, the library lets the server speak first.
  CheckSetUp(
      sasl_client_start(state_->conversation.handle, kSaslMechanism, nullptr, nullptr, nullptr, nullptr));
}

SaslClient::~SaslClient() = default;

std::string SaslClient::Respond(std::string_view challenge) {
  RequireDistinctNames(challenge, "challenge");
  return state_->Step(challenge, SASL_CONTINUE);
}

void SaslClient::Confirm(std::string_view confirmation) { state_->Step(confirmation, SASL_OK); }

}  // namespace howdah::auth
