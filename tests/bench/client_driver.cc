// Usage: bench_client PATTERN_FILE
//
// Drives the client library. It takes one command a line, with tabs between the words, and answers each with
// the seconds that it took. java/ClientDriver.java takes the same commands to Hadoop's client. A file's
// content is the pattern over and over; the pattern's length is a prime, so that a piece in the wrong place
// does not match.
//
//   connect CONF [KEY=VALUE]...
//   write PATH BYTES
//   read PATH BYTES                      compares the end of each MiB
//   read-often PATH BYTES COUNT THREADS  does so COUNT times
//   verify PATH BYTES                    compares every byte
//   random PATH BYTES COUNT SEED         reads and compares COUNT pieces of 4 KiB
//   create-small FOLDER COUNT            files of 4 KiB, from 32 threads
//   verify-small FOLDER COUNT
//   delete PATH
#include <algorithm>
#include <atomic>
#include <fstream>
#include <functional>
#include <future>
#include <iostream>
#include <iterator>
#include <random>
#include <sstream>

#include "client/file_system.h"
#include "common/error.h"

namespace howdah::bench {
namespace {

constexpr uint64_t kLargePiece = 1 << 20;
constexpr uint64_t kSmallPiece = 4 << 10;
constexpr uint64_t kSampleBytes = 64;
constexpr int kWriters = 32;

void Require(bool holds, std::string_view problem) {
  if (!holds) throw Error(ErrorCode::kCorrupt, std::string(problem));
}

void InParallel(size_t thread_count, uint64_t count, const std::function<void(uint64_t)>& action) {
  std::atomic<uint64_t> next = 0;
  std::vector<std::future<void>> threads(thread_count);
  for (auto& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (uint64_t item = next++; item < count; item = next++) action(item);
    });
  }
  for (auto& thread : threads) thread.get();
}

class Driver {
 public:
  explicit Driver(const std::string& pattern_file) {
    std::ifstream input(pattern_file, std::ios::binary);
    pattern_.assign(std::istreambuf_iterator<char>(input), {});
    period_ = pattern_.size();
    Require(period_ >= kLargePiece, "the pattern is shorter than 1 MiB");
    pattern_ += pattern_;
  }

  void Run(const std::vector<std::string>& words) {
    const std::string& command = words.at(0);
    if (command == "connect") return Connect(words);
    Require(files_ != nullptr, "connect first");
    const Path path = Path::Resolve(words.at(1), config_);
    if (command == "delete") return Require(files_->Delete(path, true), "there was nothing to delete");
    const uint64_t size = std::stoull(words.at(2));
    const auto small = [&](uint64_t item) {
      return Path::Resolve(words[1] + "/" + std::to_string(item), config_);
    };
    if (command == "write") {
      Write(path, 0, size);
    } else if (command == "read" || command == "verify") {
      Read(path, 0, size, buffer_, command == "read" ? kSampleBytes : kLargePiece);
    } else if (command == "random") {
      ReadAtRandom(path, size, std::stoull(words.at(3)), std::stoull(words.at(4)));
    } else if (command == "read-often") {
      InParallel(std::stoull(words.at(4)), std::stoull(words.at(3)), [&](uint64_t) {
        std::string buffer(kLargePiece, '\0');
        Read(path, 0, size, buffer, kSampleBytes);
      });
    } else if (command == "create-small") {
      InParallel(kWriters, size, [&](uint64_t item) { Write(small(item), item, kSmallPiece); });
    } else {
      Require(command == "verify-small", "there is no command " + command);
      InParallel(kWriters, size, [&](uint64_t item) {
        std::string buffer(kSmallPiece, '\0');
        Read(small(item), item, kSmallPiece, buffer, kSmallPiece);
      });
    }
  }

 private:
  void Connect(const std::vector<std::string>& words) {
    config_ = Config::Load(words.at(1));
    for (size_t i = 2; i < words.size(); ++i) config_.Define(words[i]);
    files_ = FileSystem::Connect(Path::Resolve("/", config_), config_);
  }

  std::string_view Content(uint64_t offset, uint64_t length) const {
    return std::string_view(pattern_).substr(offset % period_, length);
  }

  // `shift` is where in the pattern the file starts.
  void Write(const Path& path, uint64_t shift, uint64_t size) const {
    const auto file = files_->Create(path, {.create_parents = true});
    for (uint64_t offset = 0; offset < size; offset += kLargePiece) {
      file->Write(Content(shift + offset, std::min(kLargePiece, size - offset)));
    }
    file->Close();
  }

  void Read(const Path& path, uint64_t shift, uint64_t size, std::string& buffer, uint64_t compared) const {
    const auto file = files_->Open(path);
    Require(file->size() == size, "a file has the wrong length");
    for (uint64_t offset = 0; offset < size; offset += buffer.size()) {
      const uint64_t length = std::min(buffer.size(), size - offset);
      const uint64_t skipped = length - std::min(length, compared);
      const std::string_view got(buffer.data(), file->ReadAt(offset, buffer));
      Require(got.size() == length && got.ends_with(Content(shift + offset + skipped, length - skipped)),
              "a file has wrong bytes");
    }
  }

  void ReadAtRandom(const Path& path, uint64_t size, uint64_t count, uint64_t seed) {
    const auto file = files_->Open(path);
    std::mt19937_64 random(seed);
    for (uint64_t i = 0; i < count; ++i) {
      const uint64_t offset = random() % (size / kSmallPiece) * kSmallPiece;
      const std::string_view got(buffer_.data(), file->ReadAt(offset, std::span(buffer_).first(kSmallPiece)));
      Require(got == Content(offset, kSmallPiece), "a file has wrong bytes");
    }
  }

  std::string pattern_;  // Twice over, so that every piece is contiguous.
  uint64_t period_ = 0;
  std::string buffer_ = std::string(kLargePiece, '\0');
  Config config_;
  std::unique_ptr<FileSystem> files_;
};

}  // namespace
}  // namespace howdah::bench

int main(int argc, char** argv) try {
  howdah::bench::Require(argc == 2, "usage: bench_client PATTERN_FILE");
  howdah::bench::Driver driver(argv[1]);
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream input(line);
    std::vector<std::string> words;
    for (std::string word; std::getline(input, word, '\t');) words.push_back(word);
    const auto start = std::chrono::steady_clock::now();
    driver.Run(words);
    std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << '\n'
              << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << "bench_client: " << error.what() << '\n';
  return 1;
}
