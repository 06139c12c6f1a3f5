#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <string>
#include <vector>

#include "cli/command.h"
#include "engine/targets.h"
#include "hardware/cards.h"
#include "report/card_list.h"

namespace kernlint {
namespace {

int run(const Arguments& arguments) {
  std::vector<Card> named;
  for (const std::string& name : arguments.positional) llvm::append_range(named, resolve_device(name));
  if (arguments.text("--format") == "json") {
    fmt::print("{}", cards_json(named.empty() ? built_in_cards() : named));
  } else if (named.empty()) {
    fmt::print("{}\n--device also takes an architecture ({} to {}), 'native', deviceQuery's output, or a profile.\n",
               card_table_text(built_in_cards()), built_in_architectures().front().name(),
               built_in_architectures().back().name());
  } else {
    for (const Card& card : named) fmt::print("{}{}", &card == named.data() ? "" : "\n", card_text(card));
  }
  return exit_clean;
}

}  // namespace

template <>
Command define_command<"devices">() {
  return {.name = "devices",
          .summary = "List the built-in cards, or show the limits of some",
          .positional = "DEVICE",
          .options = {{.names = "--format", .value = "F", .help = "Default: text", .choices = {"text", "json"}}},
          .examples = {"kernlint devices", "kernlint devices rtx4090 sm_75", "kernlint devices native --format json"},
          .run = run};
}

}  // namespace kernlint
