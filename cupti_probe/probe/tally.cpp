#include "cupti_probe/probe/tally.h"

#include <algorithm>

namespace kernlint::probe {

Number Tally::kernel_id(std::string_view symbol) {
  if (symbol.empty()) return 0;
  const std::lock_guard lock(mutex_);
  if (const auto found = kernels_.find(symbol); found != kernels_.end()) return found->second;
  if (symbol_bytes_ + symbol.size() > limits_.symbol_bytes || kernels_.size() >= limits_.rows) {
    queue_problem("the probe's table of kernels is full, so later kernels are counted without their names", true);
    return 0;
  }
  symbol_bytes_ += symbol.size();
  const auto id = static_cast<Number>(kernels_.size() + 1);
  kernels_.emplace(symbol, id);
  queue(id, recording::Kernel{std::string(symbol)});
  return id;
}

Number Tally::module_id(const recording::Module& module) {
  const std::lock_guard lock(mutex_);
  std::pair key(module.path, module.build);
  if (const auto found = modules_.find(key); found != modules_.end()) return found->second;
  if (modules_.size() >= limits_.stacks) return 0;
  const auto id = static_cast<Number>(modules_.size() + 1);
  modules_.emplace(std::move(key), id);
  queue(id, module);
  return id;
}

Number Tally::stack_id(const std::vector<recording::Frame>& frames) {
  if (frames.empty()) return 0;
  const std::lock_guard lock(mutex_);
  if (const auto found = stacks_.find(frames); found != stacks_.end()) return found->second;
  if (stacks_.size() >= limits_.stacks) {
    queue_problem("the probe's table of host stacks is full, so later launch sites are known by kernel and shape",
                  false);
    return 0;
  }
  const auto id = static_cast<Number>(stacks_.size() + 1);
  stacks_.emplace(frames, id);
  queue(id, recording::Stack{frames});
  return id;
}

// Gives up the shape first, and the site only when the rows kept for such sums are gone too.
LaunchKey Tally::fitted(LaunchKey key) {
  const bool table_full = rows_.size() >= limits_.rows;
  if (!table_full && (key.error != 0 || shapes_of_sites_[{key.kernel, key.stack}]++ < limits_.shapes_of_a_site)) {
    return key;
  }
  key = {.kernel = key.kernel, .stack = key.stack, .device = key.device, .folded = 1, .error = key.error};
  if (rows_.size() < limits_.rows + limits_.rows / 2 || rows_by_key_.contains(key)) return key;
  queue_problem("the probe's table of launches is full, so later launch sites are counted without their kernels", true);
  return {.device = key.device, .folded = 1, .error = key.error};
}

Row& Tally::row_for(LaunchKey key) {
  const std::lock_guard lock(mutex_);
  if (const auto found = rows_by_key_.find(key); found != rows_by_key_.end()) return *found->second;
  key = fitted(key);
  if (const auto found = rows_by_key_.find(key); found != rows_by_key_.end()) return *found->second;
  Row& row = rows_.emplace_back();
  row.id = static_cast<Number>(rows_.size());
  row.figures.key = key;
  rows_by_key_.emplace(key, &row);
  return row;
}

Row& Tally::row(Number id) {
  const std::lock_guard lock(mutex_);
  return rows_.at(static_cast<std::size_t>(id - 1));
}

void Tally::add_time(Row& row, Number nanoseconds, Number registers, Number static_shared) {
  constexpr Number long_nanoseconds = 10'000'000;
  update(row, [&](recording::Launch& figures) {
    if (figures.timed == 0 || nanoseconds > std::max(long_nanoseconds, 2 * figures.max_ns)) note_news();
    ++figures.timed;
    figures.total_ns += nanoseconds;
    figures.max_ns = std::max(figures.max_ns, nanoseconds);
    figures.registers = registers;
    figures.static_shared = static_shared;
    const auto local = local_bytes_.find({figures.key.kernel, figures.key.device});
    if (local != local_bytes_.end()) figures.local = local->second;
  });
}

bool Tally::knows_local_bytes(const LaunchKey& key) {
  const std::lock_guard lock(mutex_);
  return local_bytes_.contains({key.kernel, key.device});
}

void Tally::set_local_bytes(Row& row, Number bytes) {
  const std::lock_guard lock(mutex_);
  local_bytes_[{row.figures.key.kernel, row.figures.key.device}] = bytes;
  row.figures.local = bytes;
}

bool Tally::awaits_times() {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(rows_, [](const Row& row) {
    return row.figures.key.error == 0 && row.figures.fault == 0 && row.count > row.figures.timed;
  });
}

void Tally::queue_problem(const std::string& text, bool loses_launches) {
  if (problems_.size() >= limits_.problems || !problems_.insert(text).second) return;
  queue(static_cast<Number>(problems_.size()), recording::Problem{text, loses_launches ? 1 : 0});
  note_news();
}

void Tally::add_problem(const std::string& text, bool loses_launches) {
  const std::lock_guard lock(mutex_);
  queue_problem(text, loses_launches);
}

Changes Tally::take_changes() {
  const std::lock_guard lock(mutex_);
  news_ = false;
  for (Row& row : rows_) {
    const Number count = row.count.load(std::memory_order_relaxed);
    if (!row.changed && count == row.figures.count) continue;
    row.changed = false;
    row.figures.count = count;
    queue(row.id, row.figures);
  }
  return std::exchange(queued_, {});
}

void Tally::put_back(Changes unwritten) {
  const std::lock_guard lock(mutex_);
  queued_.merge(unwritten);  // keeps the newer of two lines
}

}  // namespace kernlint::probe
