// Random calls, with restarts between them, must give what a map of paths gives.
#include <rapidcheck/catch.h>

#include <map>

#include "tests/unit/namenode/file_calls.h"

namespace howdah::test {
namespace {

using enum ErrorCode;

class Model {
 public:
  enum class Kind { kFolder, kFile };
  using Paths = std::map<std::string, Kind>;

  bool Mkdirs(const std::string& path, bool parents) {
    RefuseFileAbove(path, kNotADirectory);
    if (Is(path, Kind::kFile)) Fail(kAlreadyExists);
    if (!parents && !Has(ParentOf(path))) Fail(kNotFound);
    for (std::string folder = path; !Has(folder); folder = ParentOf(folder)) paths[folder] = Kind::kFolder;
    return true;
  }

  bool Create(const std::string& path, bool overwrite, bool parents) {
    RefuseFileAbove(path, kNotADirectory);
    if (Is(path, Kind::kFolder) || (Has(path) && !overwrite)) Fail(kAlreadyExists);
    if (!parents && !Has(ParentOf(path))) Fail(kNotFound);
    Mkdirs(ParentOf(path), true);
    paths[path] = Kind::kFile;
    return true;
  }

  bool Delete(const std::string& path, bool recursive) {
    RefuseFileAbove(path, kAccessDenied);
    if (!recursive && HasChildren(path)) Fail(kNotEmpty);
    return std::erase_if(paths, [&](const auto& entry) { return IsWithin(entry.first, path); }) != 0;
  }

  bool Rename(const std::string& from, std::string to) {
    RefuseFileAbove(from, kAccessDenied);
    RefuseFileAbove(to, kNotADirectory);
    if (!Has(from)) return false;
    if (Is(to, Kind::kFolder)) to += from.substr(from.rfind('/'));
    if (to == from) return true;
    return !Has(to) && Has(ParentOf(to)) && !IsWithin(to, from) && Move(from, to);
  }

  bool Rename2(const std::string& from, const std::string& to, bool overwrite) {
    RefuseFileAbove(from, kAccessDenied);
    RefuseFileAbove(to, kNotADirectory);
    if (!Has(from)) Fail(kNotFound);
    if (to == from) Fail(kAlreadyExists);
    if (IsWithin(to, from)) Fail(kIo);
    if (!Has(ParentOf(to))) Fail(kNotFound);
    if (Has(to) && !Is(to, paths[from])) Fail(kIo);
    if (Has(to) && !overwrite) Fail(kAlreadyExists);
    if (HasChildren(to)) Fail(kIo);
    return Move(from, to);
  }

  Paths paths;  // Without the root, which is "".

 private:
  [[noreturn]] static void Fail(ErrorCode code) { throw Error(code, ""); }
  static std::string ParentOf(const std::string& path) { return path.substr(0, path.rfind('/')); }
  static bool IsWithin(const std::string& path, const std::string& top) {
    return (path + "/").starts_with(top + "/");
  }

  bool Has(const std::string& path) const { return path.empty() || paths.contains(path); }
  bool Is(const std::string& path, Kind kind) const { return paths.contains(path) && paths.at(path) == kind; }
  bool HasChildren(const std::string& path) const {
    return std::ranges::any_of(paths, [&](const auto& entry) { return ParentOf(entry.first) == path; });
  }

  void RefuseFileAbove(std::string path, ErrorCode code) const {
    while (!(path = ParentOf(path)).empty()) {
      if (Is(path, Kind::kFile)) Fail(code);
    }
  }

  bool Move(const std::string& from, const std::string& to) {
    Paths moved;
    paths.erase(to);
    for (const auto& [path, kind] : paths)
      moved[IsWithin(path, from) ? to + path.substr(from.size()) : path] = kind;
    paths = moved;
    return true;
  }
};

void Collect(TestClient& client, const std::string& folder, Model::Paths& paths) {
  const auto entries = client.List(folder + "/");
  RC_ASSERT(client.Stat(folder + "/")->child_count() == std::ssize(entries));
  for (const proto::FileStatus& entry : entries) {
    const std::string path = folder + "/" + entry.name();
    const bool is_folder = entry.type() == proto::FileStatus::FOLDER;
    RC_ASSERT(paths.emplace(path, is_folder ? Model::Kind::kFolder : Model::Kind::kFile).second);
    if (is_folder) Collect(client, path, paths);
  }
}

int Below(int limit) { return *rc::gen::resize(100, rc::gen::inRange(0, limit)); }

// Half of them exist, or are just below one that does.
std::string AnyPath(const Model& model) {
  std::string path;
  if (!model.paths.empty() && Below(2) == 0)
    path = std::next(model.paths.begin(), Below(model.paths.size()))->first;
  for (int more = Below(2) + (path.empty() ? 1 : 0); more > 0; --more) {
    path += std::array{"/a", "/ab", "/b", "/\xff", "/\x7f"}.at(Below(5));
  }
  return path;
}

std::string Outcome(const std::function<bool()>& call) {
  try {
    return call() ? "true" : "false";
  } catch (const Error& error) {
    return "error " + std::to_string(static_cast<int>(error.code()));
  }
}

TEST_CASE_METHOD(TestNameNode, "the namespace behaves as a simple model does") {
  rc::prop("through restarts", [&] {
    for (const auto& entry : admin->List("/")) admin->Delete("/" + entry.name());
    Model model;
    for (int step = 0; step < 60; ++step) {
      const std::string one = AnyPath(model);
      const std::string two = AnyPath(model);
      const bool flag = Below(2) == 0;
      const bool parents = Below(4) != 0;
      const std::vector<std::pair<std::function<bool()>, std::function<bool()>>> calls = {
          {[&] { return model.Mkdirs(one, parents); },
           [&] { return admin->Mkdirs(one, 0755, parents), true; }},
          {[&] { return model.Create(one, flag, parents); },
           [&] {
             return admin->Complete(admin->Create(TestClient::CreateRequest(one, flag, parents))), true;
           }},
          {[&] { return model.Delete(one, flag); }, [&] { return admin->Delete(one, flag); }},
          {[&] { return model.Rename(one, two); }, [&] { return admin->Rename(one, two); }},
          {[&] { return model.Rename2(one, two, flag); },
           [&] { return admin->Rename2(one, two, flag), true; }},
      };
      const int choice = Below(calls.size());
      RC_LOG() << "call " << choice << ' ' << one << ' ' << two << ' ' << flag << parents << '\n';
      RC_ASSERT(Outcome(calls[choice].first) == Outcome(calls[choice].second));
      if (Below(300) == 0) Restart();
    }
    Model::Paths actual;
    Collect(*admin, "", actual);
    RC_ASSERT(actual == model.paths);
  });
}

// Checks each folder's usage against what the listings below it add up to, and returns the sum.
std::pair<uint64_t, uint64_t> CheckUsage(TestClient& client, const std::string& folder, Model& model) {
  std::pair<uint64_t, uint64_t> sum{1, 0};
  for (const proto::FileStatus& entry : client.List(folder + "/")) {
    const std::string path = folder + "/" + entry.name();
    const bool is_folder = entry.type() == proto::FileStatus::FOLDER;
    model.paths[path] = is_folder ? Model::Kind::kFolder : Model::Kind::kFile;
    const bool may_grow = !is_folder && !entry.locations().last_block_complete();
    const uint64_t bytes = may_grow ? entry.locations().file_length() + kBlockSize : entry.length();
    const auto usage =
        is_folder ? CheckUsage(client, path, model) : std::pair(uint64_t{1}, bytes * entry.replication());
    sum = {sum.first + usage.first, sum.second + usage.second};
  }
  RC_ASSERT(UsageOf(client, folder + "/") == sum);
  RC_ASSERT(Recount(client, folder + "/") == sum);
  return sum;
}

TEST_CASE_METHOD(TestNameNode, "the usage that quotas go by is what a recount gives") {
  FakeDataNode& node = AddDataNode();
  const auto write_more = [&](Writer writer) {
    if (!writer.last || Below(2) == 0) admin->AddBlock(writer);
    if (Below(8) == 0) return;
    writer.last->set_length(writer.last->length() + 100);
    node.Report(*writer.last);
    admin->Complete(writer);
  };
  const auto cut_last_block = [&](const std::string& path) {
    Truncate(*admin, path, admin->Locate(path).last_block().offset());
  };
  rc::prop("after any calls, refused ones too", [&] {
    for (const auto& entry : admin->List("/")) admin->Delete("/" + entry.name());
    Model model;
    for (int step = 1; step <= 40; ++step) {
      const std::string one = AnyPath(model);
      const std::string two = AnyPath(model);
      const std::vector<std::function<void()>> calls = {
          [&] { admin->Mkdirs(one); },
          [&] { write_more(admin->Create(one, true)); },
          [&] { WriteFile(one, {5, 7}, 1 + Below(3)); },
          [&] { write_more(Append(*admin, one, proto::CreateRequest::NEW_BLOCK)); },
          [&] { admin->Complete(Append(*admin, one)); },
          [&] { cut_last_block(one); },
          [&] { WriteFile(one + "2", {9}, 1), Concat(*admin, one, {one + "2"}); },
          [&] { SetReplication(*admin, one, 1 + Below(4)); },
          [&] { admin->Delete(one); },
          [&] { admin->Rename(one, two); },
          [&] { admin->Rename2(one, two, true); },
          [&] { SetQuota(*admin, one.substr(0, one.rfind('/') + 1), 5 + Below(20), Below(20) * kBlockSize); },
          [&] { SetQuota(*admin, one, kNoQuota, kNoQuota); },
      };
      const int choice = Below(calls.size());
      RC_LOG() << "call " << choice << ' ' << one << ' ' << two << ": "
               << Outcome([&] { return calls[choice](), true; }) << '\n';
      if (step % 5 == 0) CheckUsage(*admin, "", model = {});
    }
    SetQuota(*admin, "/", kNoQuota, kNoQuota);
  });
}

}  // namespace
}  // namespace howdah::test
