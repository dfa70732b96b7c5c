// Keeps one user's transfers from taking all of a port's threads, without breaking any off. A user may have
// seven for each thread that is in no transfer, which alone is 7/8 of all. One who has none is never refused.
#pragma once

#include <map>
#include <mutex>
#include <string>

namespace howdah::transfer {

// Any thread may use it. It must outlive its places.
class UserLimit {
  using Counts = std::map<std::string, size_t>;

 public:
  // Counts one transfer while it lives.
  class Place {
   public:
    // Throws kRetriable if the user has their share. To mend a write under way, they may go further.
    Place(UserLimit& limit, const std::string& user, bool is_mending = false);
    ~Place();
    Place(const Place&) = delete;

   private:
    UserLimit& limit_;
    Counts::iterator count_;
  };

  // `setting` is the key that chose `threads`, for the error.
  UserLimit(size_t threads, std::string_view setting) : threads_(threads), setting_(setting) {}

  size_t threads() const { return threads_; }

 private:
  const size_t threads_;
  const std::string setting_;
  std::mutex mutex_;
  Counts counts_;
  size_t total_ = 0;
};

}  // namespace howdah::transfer
