#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>

#include "frontends/cli/command.h"
#include "support/error.h"
#include "support/installation.h"
#include "support/text.h"

namespace kernlint {
namespace {

std::string last_name(const Option& option) { return option.names.substr(option.names.rfind(',') + 1); }

void declare(CLI::App& app, const Command& command, Arguments& arguments) {
  CLI::App* parser = app.add_subcommand(command.name, command.summary);
  if (!command.positional.empty()) parser->add_option(command.positional, arguments.positional)->type_name("");
  for (const Option& option : command.options) {
    if (option.value.empty()) {
      parser->add_flag_callback(option.names, [&] { arguments.options[last_name(option)]; }, option.help);
      continue;
    }
    const auto keep = [&](const CLI::results_t& values) {
      arguments.options[last_name(option)] = values;
      return true;
    };
    CLI::Option* declared = parser->add_option(option.names, keep, option.help)->type_name(option.value);
    declared->multi_option_policy(option.repeatable ? CLI::MultiOptionPolicy::TakeAll
                                                    : CLI::MultiOptionPolicy::TakeLast);
    if (!option.choices.empty()) declared->check(CLI::IsMember(option.choices));
  }
  std::string footer = command.examples.empty() ? "" : "Examples:";
  for (const std::string& example : command.examples) footer += "\n  " + example;
  parser->footer(footer);
}

void refuse_unknown(std::string_view kind, const std::string& word, const std::vector<std::string>& known) {
  throw InputError(fmt::format("unknown {} '{}'; {}", kind, word, suggestion_or("see --help", word, known)));
}

// CLI11 would only say that the word was not expected.
void explain_extra_word(const CLI::App& app, const std::string& first) {
  std::vector<std::string> known;
  const auto command = std::ranges::find(all_commands(), first, &Command::name);
  if (command == all_commands().end()) {
    for (const Command& each : all_commands()) known.push_back(each.name);
    refuse_unknown("command", first, known);
  }
  for (const Option& option : command->options) known.push_back(last_name(option));
  for (const std::string& word : app.remaining(true)) {
    const bool is_for_nvcc = word.starts_with('-') && !word.starts_with("--") && llvm::is_contained(known, "--nvcc");
    if (is_for_nvcc) throw InputError(fmt::format("unknown option '{}'; flags for nvcc go after '--'", word));
    if (word.starts_with('-')) refuse_unknown("option", word, known);
  }
}

// For `--program-args="$NOTHING"`, CLI11 would take the next word as the value.
void part_empty_values(std::vector<std::string>& words) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto is_it = [&](const Option& option) { return !option.value.empty() && *word == last_name(option) + '='; };
    if (llvm::none_of(all_commands(), [&](const Command& command) { return llvm::any_of(command.options, is_it); }))
      continue;
    word->pop_back();
    word = words.emplace(word + 1);
  }
}

int run(std::vector<std::string> words) {
  Arguments arguments;
  if (const auto dashes = std::ranges::find(words, "--"); dashes != words.end()) {
    arguments.after_dashes.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  part_empty_values(words);

  CLI::App app("kernlint: a kernel-resource analyzer for CUDA", "kernlint");
  app.set_version_flag("--version", fmt::format("kernlint {}", version()));
  app.require_subcommand(0, 1);
  app.footer("'kernlint COMMAND --help' gives a command's options, with examples.");
  for (const Command& command : all_commands()) declare(app, command, arguments);
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ExtrasError&) {
    explain_extra_word(app, words.front());
    throw;
  }
  for (const Command& command : all_commands()) {
    if (app.got_subcommand(command.name)) return command.run(arguments);
  }
  std::fputs(app.help().c_str(), stderr);
  return exit_trouble;
}

}  // namespace
}  // namespace kernlint

int main(int count, char** words) {
  try {
    const int status = kernlint::run({words + 1, words + count});
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    std::perror("kernlint: error: cannot write to standard output");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kernlint: error: %s\n", error.what());
  }
  return kernlint::exit_trouble;
}
