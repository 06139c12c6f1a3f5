#include "source/collect.h"

namespace kernlint {

SourceFacts collect_facts(const ParsedUnit& unit, const ParseRequest& request) {
  SourceFacts facts;
  for (const clang::FunctionDecl* function : unit.functions()) {
    const SourceFunction described{.name = unit.name_of(*function),
                                   .symbol = unit.symbol_of(*function),
                                   .where = unit.locate(function->getLocation()),
                                   .first_line = unit.locate(function->getBeginLoc()).line,
                                   .last_line = unit.locate(function->getEndLoc()).line,
                                   .space = unit.space_of(*function)};
    if (described.space == Space::global) {
      facts.kernels.push_back({described.name, described.symbol, described.where, false, facts.functions.size()});
    }
    facts.functions.push_back(described);
  }
  facts.flow.resize(request.cards.size());
  return facts;
}

}  // namespace kernlint
