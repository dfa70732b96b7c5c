// Copies files and trees, several files at a time. A file appears whole under its name, or not at all.
#pragma once

#include <map>

#include "client/shell/command.h"
#include "common/file.h"

namespace howdah::shell {

class Copier {
 public:
  // Obeys the flags -f, -p, -d, -l, -t and -q.
  Copier(Session& session, const Arguments& arguments);

  // Creates the folders, and queues the files.
  void Add(const Item& source, const Item& target);
  // Copies what is queued. Failures are reported to the session.
  void Drain();

  // For pipes and the like.
  void CopyStream(const File& source, const Item& target) const;

 private:
  using Sink = std::function<void(std::string_view)>;

  struct Pair {
    Item source;
    Item target;
  };

  void AddFolder(const Item& source, const Item& target);
  Path Replaceable(const Item& target) const;
  void Write(const Item& target, const FileStatus* original, const std::function<void(Sink)>& produce) const;

  Session& session_;
  const Arguments& arguments_;
  size_t threads_;
  size_t queue_limit_;
  std::map<Path, Pair> files_;  // By target.
  std::vector<Pair> folders_;   // Whose attributes are set once they are full; children first.
};

}  // namespace howdah::shell
