#include "common/auth/cluster_key.h"

#include <fmt/core.h>
#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>

#include "common/auth/random.h"
#include "common/error.h"
#include "common/file.h"
#include "common/text.h"

namespace howdah::auth {
namespace {

constexpr std::string_view kSetting = "howdah.cluster.key.file";
constexpr std::string_view kFilePrefix = "howdah-key-1:";
constexpr size_t kSecretDigits = 64;
constexpr size_t kSignatureBytes = 32;

void Check(bool succeeded) {
  if (!succeeded) throw Error(ErrorCode::kIo, "OpenSSL cannot compute HMAC-SHA256; check its configuration");
}

const unsigned char* Bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string KeyPath(const Config& config) {
  if (config.Has(kSetting) || config.folder().empty()) return config.Require(kSetting);
  return config.folder() + "/cluster.key";
}

// The file appears whole, and never replaces a key that another process has just created.
void CreateKeyFile(const std::string& path) {
  const std::string folder = std::filesystem::absolute(path).parent_path();
  CreateFolders(folder);
  const std::string draft = path + "." + RandomId();
  WriteFileDurably(draft, fmt::format("{}{}{}\n", kFilePrefix, RandomId(), RandomId()));
  const int failure = link(draft.c_str(), path.c_str()) == 0 ? 0 : errno;
  unlink(draft.c_str());
  errno = failure;
  if (failure != 0 && failure != EEXIST) ThrowErrno("create the cluster key", path);
  SyncFolder(folder);
}

}  // namespace

// A keyed context, from which each signature starts as a copy.
class ClusterKey::Hmac {
 public:
  explicit Hmac(std::string_view secret) {
    const std::unique_ptr<EVP_MAC, decltype(&EVP_MAC_free)> algorithm(EVP_MAC_fetch(nullptr, "HMAC", nullptr),
                                                                      EVP_MAC_free);
    Check(algorithm != nullptr);
    keyed_.reset(EVP_MAC_CTX_new(algorithm.get()));
    std::string digest = "SHA256";
    const std::array parameters = {OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest.data(), 0),
                                   OSSL_PARAM_construct_end()};
    Check(keyed_ && EVP_MAC_init(keyed_.get(), Bytes(secret), secret.size(), parameters.data()) == 1);
  }

  std::string Sign(std::initializer_list<std::string_view> pieces) const {
    const Context context(EVP_MAC_CTX_dup(keyed_.get()), EVP_MAC_CTX_free);
    Check(context != nullptr);
    for (const std::string_view piece : pieces) {
      Check(EVP_MAC_update(context.get(), Bytes(piece), piece.size()) == 1);
    }
    std::string signature(kSignatureBytes, '\0');
    size_t size = 0;
    Check(EVP_MAC_final(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                        signature.size()) == 1);
    return signature;
  }

 private:
  using Context = std::unique_ptr<EVP_MAC_CTX, decltype(&EVP_MAC_CTX_free)>;
  Context keyed_{nullptr, EVP_MAC_CTX_free};
};

ClusterKey::ClusterKey(std::string_view secret) : hmac_(std::make_shared<Hmac>(secret)) {}

ClusterKey ClusterKey::Load(const Config& config) {
  const std::string path = KeyPath(config);
  const auto refusal = [&](ErrorCode code, std::string_view problem) {
    return Error(code, fmt::format("the cluster key {} ({}) {}", Printable(path), kSetting, problem));
  };
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    if (errno != ENOENT) ThrowErrno("read the cluster key", path);
    throw refusal(ErrorCode::kNotFound,
                  "is missing; copy it from the NameNode's host, where `howdah namenode -format` creates it");
  }
  if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    throw refusal(ErrorCode::kAccessDenied, "is open to other users; run `chmod 600` on it");
  }
  const std::string text = ReadFile(path);
  const std::string_view line = Trim(text);
  if (!line.starts_with(kFilePrefix) || line.size() != kFilePrefix.size() + kSecretDigits) {
    throw refusal(ErrorCode::kCorrupt, "is not a key file of this version; copy it from the NameNode's host");
  }
  return ClusterKey(line.substr(kFilePrefix.size()));
}

ClusterKey ClusterKey::LoadOrCreate(const Config& config) {
  if (const std::string path = KeyPath(config); !std::filesystem::exists(path)) CreateKeyFile(path);
  return Load(config);
}

std::string ClusterKey::Sign(std::string_view purpose, std::string_view message) const {
  return hmac_->Sign({purpose, std::string_view("\0", 1), message});
}

bool ClusterKey::Verify(std::string_view purpose, std::string_view message,
                        std::string_view signature) const {
  return signature.size() == kSignatureBytes &&
         CRYPTO_memcmp(Sign(purpose, message).data(), signature.data(), kSignatureBytes) == 0;
}

}  // namespace howdah::auth
