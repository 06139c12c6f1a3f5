#include "hardware/cards.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>

#include "hardware/data_table.h"
#include "support/error.h"
#include "support/text.h"

namespace kernlint {
namespace {

constexpr double desktop_watchdog_seconds = 2;
constexpr double jetson_watchdog_seconds = 5;

struct CardTable {
  std::vector<Card> cards;
  std::map<std::string, std::size_t> by_key;
};

// What is left of a name without its case, punctuation and brand.
std::string key_of(std::string_view name) {
  std::string letters;
  for (const char letter : name) {
    if (llvm::isAlnum(letter)) letters += llvm::toLower(letter);
  }
  llvm::StringRef key = letters;
  for (const char* brand : {"nvidia", "geforce", "tesla", "jetson"}) key.consume_front(brand);
  return key.str();
}

// "NVIDIA RTX A2000 12GB" gives "rtx-a2000-12gb".
std::string id_of(llvm::StringRef name) {
  name.consume_front_insensitive("nvidia ");
  std::string id;
  for (const char letter : name) {
    if (llvm::isAlnum(letter)) {
      id += llvm::toLower(letter);
    } else if (!id.ends_with('-')) {
      id += '-';
    }
  }
  return llvm::StringRef(id).trim('-').str();
}

Card read_card(const DataTable& table, std::size_t row) {
  const std::string_view kind = table.text(row, "kind");
  Card card{.id = std::string(table.text(row, "id")),
            .name = std::string(table.text(row, "name")),
            .architecture = find_architecture(table.integer(row, "major"), table.integer(row, "minor")).value(),
            .sm_count = table.integer(row, "sms"),
            .clock_hz = table.number(row, "mhz").value() * 1e6,
            .memory_bytes = static_cast<std::int64_t>(table.number(row, "memory_mib").value() * 1024 * 1024),
            .memory_bytes_per_second = table.number(row, "gb_per_s").value() * 1e9,
            .data_centre = kind == "data-centre",
            .integrated = kind == "jetson"};
  card.cores = *card.sm_count * card.architecture.cores_per_sm;
  if (const auto kib = table.number(row, "l2_kib")) card.l2_bytes = static_cast<std::int64_t>(*kib * 1024);
  if (!card.data_centre) card.watchdog_seconds = card.integrated ? jetson_watchdog_seconds : desktop_watchdog_seconds;
  return card;
}

const CardTable& card_table() {
  static const CardTable loaded = [] {
    const DataTable table("analyzer/hardware/resources/cards.csv");
    CardTable result;
    for (std::size_t row = 0; row < table.rows(); ++row) {
      const Card& card = result.cards.emplace_back(read_card(table, row));
      result.by_key.emplace(key_of(card.id), row);
      result.by_key.emplace(key_of(card.name), row);
      for (const llvm::StringRef name : llvm::split(table.text(row, "other_names"), '|')) {
        if (!name.empty()) result.by_key.emplace(key_of(name), row);
      }
    }
    return result;
  }();
  return loaded;
}

const Card* listed_card(std::string_view name) {
  const CardTable& table = card_table();
  const auto found = table.by_key.find(key_of(name));
  return found == table.by_key.end() ? nullptr : &table.cards[found->second];
}

std::optional<std::string> suggestion_for(std::string_view name) {
  const std::string key = key_of(name);
  std::map<std::string, std::string> ids;
  for (const auto& [spelling, row] : card_table().by_key) ids.emplace(spelling, card_table().cards[row].id);
  for (const Architecture& known : built_in_architectures()) ids.emplace(key_of(known.name()), known.name());

  std::vector<std::string> spellings;
  for (const auto& [spelling, id] : ids) {
    // People leave out the series: "4090".
    if (key.size() >= 4 && spelling.ends_with(key)) return id;
    spellings.push_back(spelling);
  }
  if (const auto nearest = nearest_word(key, spellings)) return ids.at(*nearest);
  // Or they name a variant: "H100 NVL".
  for (const Card& card : built_in_cards()) {
    if (key.starts_with(key_of(card.id))) return card.id;
  }
  return std::nullopt;
}

template <class Figure>
void drop_unless_positive(std::optional<Figure>& figure) {
  if (figure && !(*figure > 0)) figure.reset();
}

// One name can cover several chips, and a partition of a card keeps the name of the whole.
bool is_same_chip(const Card& described, const Card& listed) {
  return described.architecture.name() == listed.architecture.name() &&
         (!described.sm_count || described.sm_count == listed.sm_count);
}

void fill_from_table(Card& card, const Card& listed) {
  card.id = listed.id;
  card.data_centre = listed.data_centre;
  card.integrated = listed.integrated;
  card.sm_count = listed.sm_count;
  if (!card.clock_hz) card.clock_hz = listed.clock_hz;
  if (!card.memory_bytes) card.memory_bytes = listed.memory_bytes;
  if (!card.memory_bytes_per_second) card.memory_bytes_per_second = listed.memory_bytes_per_second;
  if (!card.l2_bytes) card.l2_bytes = listed.l2_bytes;
  if (!card.watchdog_seconds) card.watchdog_seconds = listed.watchdog_seconds;
}

void fill_from_name(Card& card) {
  const llvm::StringRef name = card.name;
  const Architecture& architecture = card.architecture;
  card.id = id_of(name);
  if (card.id.empty()) card.id = architecture.name();
  const bool server_chip = architecture.major >= 8 && architecture.major <= 10 && architecture.minor == 0;
  card.data_centre = card.data_centre || server_chip || name.contains_insensitive("tesla");
  if (card.watchdog_seconds) return;
  if (name.contains_insensitive("geforce")) card.watchdog_seconds = desktop_watchdog_seconds;
  if (card.integrated && !card.data_centre) card.watchdog_seconds = jetson_watchdog_seconds;
}

}  // namespace

const std::vector<Card>& built_in_cards() { return card_table().cards; }

Card find_card(std::string_view name) {
  if (const Card* card = listed_card(name)) return *card;
  if (const auto architecture = find_architecture(name)) {
    const char last = key_of(name).back();
    const std::string id = architecture->name() + (llvm::isDigit(last) ? "" : std::string(1, last));
    return {.id = id, .name = id, .architecture = *architecture};
  }
  const auto suggestion = suggestion_for(name);
  throw InputError(fmt::format(
      "unknown card '{}'{} 'kernlint devices' lists the cards; an architecture such as sm_89, or a file with "
      "deviceQuery's output, also serves",
      name, suggestion ? fmt::format("; did you mean '{}'?", *suggestion) : "."));
}

Card complete_card(Card described) {
  const auto architecture = find_architecture(described.architecture.major, described.architecture.minor);
  if (!architecture) {
    const Architecture& newest = built_in_architectures().back();
    throw InputError(fmt::format("'{}' has compute capability {}.{}, which is none of those known (1.0 to {}.{})",
                                 described.name, described.architecture.major, described.architecture.minor,
                                 newest.major, newest.minor));
  }
  described.architecture = *architecture;
  if (described.name.empty()) described.name = architecture->name();
  if (described.sm_count > 65535) described.sm_count.reset();
  drop_unless_positive(described.sm_count);
  drop_unless_positive(described.clock_hz);
  drop_unless_positive(described.memory_bytes);
  drop_unless_positive(described.memory_bytes_per_second);
  drop_unless_positive(described.l2_bytes);
  // The memory clock and bus width that an integrated GPU reports are not those of the memory that it shares.
  if (described.integrated) described.memory_bytes_per_second.reset();

  const Card* listed = listed_card(described.name);
  if (listed != nullptr && is_same_chip(described, *listed)) {
    fill_from_table(described, *listed);
  } else {
    fill_from_name(described);
  }
  // An old deviceQuery counts the cores of a newer card wrongly.
  if (described.sm_count) described.cores = *described.sm_count * architecture->cores_per_sm;
  return described;
}

Card complete_card(Card described, bool has_run_time_limit) {
  Card card = complete_card(std::move(described));
  if (!has_run_time_limit) {
    card.watchdog_seconds.reset();
  } else if (!card.watchdog_seconds) {
    card.watchdog_seconds = desktop_watchdog_seconds;
  }
  return card;
}

}  // namespace kernlint
