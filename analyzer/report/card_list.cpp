#include "report/card_list.h"

#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <optional>

#include "hardware/adviser.h"
#include "report/escaping.h"
#include "report/json_values.h"
#include "report/wording.h"
#include "support/text.h"

namespace kernlint {
namespace {

template <class Number>
std::string figure(const std::optional<Number>& number, double unit = 1) {
  return number ? with_commas(std::llround(static_cast<double>(*number) / unit)) : "?";
}

std::string size_text(const std::optional<std::int64_t>& bytes) { return bytes ? readable_bytes(*bytes) : "?"; }

std::string capability(const Card& card) {
  return fmt::format("{}.{}", card.architecture.major, card.architecture.minor);
}

std::string watchdog(const Card& card) {
  return card.watchdog_seconds ? readable_seconds(*card.watchdog_seconds) : "off";
}

std::vector<Detail> limit_details(const Architecture& limits) {
  std::string shared = counted(limits.shared_per_block, "byte") + " of shared memory";
  if (limits.shared_opt_in > limits.shared_per_block)
    shared += fmt::format(" ({} by opting in)", with_commas(limits.shared_opt_in));
  return {{"an SM", fmt::format("{} in {}, {}, {}, {} of shared memory",
                                counted(std::int64_t{limits.warps_per_sm} * warp_size, "thread"),
                                counted(limits.warps_per_sm, "warp"), counted(limits.blocks_per_sm, "block"),
                                counted(limits.registers_per_sm, "register"), counted(limits.shared_per_sm, "byte"))},
          {"a grid", describe_extent(limits.max_grid) + " blocks"},
          {"a block", fmt::format("{} within {}, {}", counted(limits.threads_per_block, "thread"),
                                  describe_extent(limits.max_block), shared)},
          {"a thread", fmt::format("{}, {} of local memory", counted(limits.registers_per_thread, "register"),
                                   readable_bytes(limits.local_per_thread))}};
}

OutputJson card_json(const Card& card) {
  const Architecture& limits = card.architecture;
  return {{"id", card.id},
          {"name", card.name},
          {"arch", limits.name()},
          {"sm_count", json_or_null(card.sm_count)},
          {"cores", json_or_null(card.cores)},
          {"clock_hz", json_or_null(card.clock_hz)},
          {"memory_bytes", json_or_null(card.memory_bytes)},
          {"memory_bytes_per_second", json_or_null(card.memory_bytes_per_second)},
          {"l2_bytes", json_or_null(card.l2_bytes)},
          {"watchdog_seconds", json_or_null(card.watchdog_seconds)},
          {"warps_per_sm", limits.warps_per_sm},
          {"blocks_per_sm", limits.blocks_per_sm},
          {"registers_per_sm", limits.registers_per_sm},
          {"registers_per_thread", limits.registers_per_thread},
          {"shared_per_sm", limits.shared_per_sm},
          {"shared_per_block", limits.shared_per_block},
          {"shared_opt_in", limits.shared_opt_in},
          {"threads_per_block", limits.threads_per_block},
          {"max_block", limits.max_block},
          {"max_grid", limits.max_grid}};
}

}  // namespace

std::string card_table_text(const std::vector<Card>& cards) {
  constexpr std::string_view row = "{:<15} {:<28} {:>4} {:>4} {:>7} {:>6} {:>9} {:>6}  {}\n";
  std::string text = fmt::format(row, "--device", "card", "cc", "SMs", "cores", "MHz", "memory", "GB/s", "watchdog");
  for (const Card& card : cards) {
    text += fmt::format(row, card.id, card.name, capability(card), figure(card.sm_count), figure(card.cores),
                        figure(card.clock_hz, 1e6), size_text(card.memory_bytes),
                        figure(card.memory_bytes_per_second, 1e9), watchdog(card));
  }
  return text;
}

std::string card_text(const Card& card) {
  std::string text = fmt::format("{}: compute capability {}\n", printable(card.name), capability(card));
  const auto line = [&](std::string_view label, const std::string& value) {
    text += fmt::format("  {:<9} {}\n", label, value);
  };
  if (card.sm_count || card.memory_bytes) {
    line("SMs", fmt::format("{}, with {} cores at {} MHz", figure(card.sm_count), figure(card.cores),
                            figure(card.clock_hz, 1e6)));
    line("memory",
         fmt::format("{} at {} GB/s", size_text(card.memory_bytes), figure(card.memory_bytes_per_second, 1e9)));
  }
  line("watchdog", watchdog(card));
  for (const Detail& detail : limit_details(card.architecture)) line(detail.label, detail.text);
  return text;
}

std::string cards_json(const std::vector<Card>& cards) {
  OutputJson all = OutputJson::array();
  for (const Card& card : cards) all.push_back(card_json(card));
  return json_text({{"schema", 1}, {"devices", all}});
}

}  // namespace kernlint
