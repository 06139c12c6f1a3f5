#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cupti_probe/format/lines.h"
#include "cupti_probe/format/records.h"

namespace kernlint::probe {

using recording::LaunchKey;
using recording::Number;

// What bounds the probe's memory. Past them, launches are still counted, with less detail.
struct Limits {
  std::size_t rows = 16384;
  std::size_t shapes_of_a_site = 1024;
  std::size_t stacks = 8192;
  std::size_t symbol_bytes = std::size_t{4} << 20;
  std::size_t problems = 32;
};

// The launches that share a key. A row never moves or goes away.
struct Row {
  Number id = 0;
  std::atomic<Number> count{0};  // raised without a lock
  recording::Launch figures;     // its key never changes; the rest is reached through Tally::update
  bool changed = false;
};

// Lines that are yet to be written, by kind and id.
using Changes = std::map<std::pair<std::string_view, Number>, std::string>;

// All that one process has recorded. Any thread may call any method, and none of them calls CUDA or waits for long.
class Tally {
 public:
  explicit Tally(std::string section, Limits limits = {}) : section_(std::move(section)), limits_(limits) {}

  [[nodiscard]] const std::string& section() const { return section_; }

  // Ids count from 1. 0 stands for what is unknown, or found no room.
  Number kernel_id(std::string_view symbol);
  Number module_id(const recording::Module& module);
  Number stack_id(const std::vector<recording::Frame>& frames);

  Row& row_for(LaunchKey key);
  Row& row(Number id);

  void update(Row& row, const auto& change) {
    const std::lock_guard lock(mutex_);
    change(row.figures);
    row.changed = true;
  }

  void add_time(Row& row, Number nanoseconds, Number registers, Number static_shared);

  // CUPTI's records give 0 for local memory, so the driver is asked, once for each kernel and device.
  bool knows_local_bytes(const LaunchKey& key);
  void set_local_bytes(Row& row, Number bytes);

  bool awaits_times();

  template <typename Record>
  void put(Number id, const Record& record) {
    const std::lock_guard lock(mutex_);
    queue(id, record);
  }

  void add_problem(const std::string& text, bool loses_launches = false);

  // Whether something was seen, since the last take_changes, that a crash should not lose.
  [[nodiscard]] bool has_news() const { return news_.load(std::memory_order_relaxed); }
  void note_news() { news_ = true; }

  Changes take_changes();
  void put_back(Changes unwritten);

 private:
  template <typename Record>
  void queue(Number id, const Record& record) {
    queued_[{Record::kind, id}] = write_line(section_, id, record);
  }
  void queue_problem(const std::string& text, bool loses_launches);
  LaunchKey fitted(LaunchKey key);

  const std::string section_;
  const Limits limits_;
  std::atomic<bool> news_{false};
  std::mutex mutex_;
  Changes queued_;
  std::map<std::string, Number, std::less<>> kernels_;
  std::size_t symbol_bytes_ = 0;
  std::map<std::pair<std::string, std::string>, Number> modules_;
  std::map<std::vector<recording::Frame>, Number> stacks_;
  std::deque<Row> rows_;
  std::map<LaunchKey, Row*> rows_by_key_;
  std::map<std::pair<Number, Number>, std::size_t> shapes_of_sites_;
  std::map<std::pair<Number, Number>, Number> local_bytes_;
  std::set<std::string> problems_;
};

}  // namespace kernlint::probe
