#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Decl.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "model/location.h"
#include "model/parse_request.h"
#include "model/source_facts.h"

namespace kernlint {

// One Clang pass over a unit, with the questions that every analysis asks of it.
class ParsedUnit {
 public:
  explicit ParsedUnit(clang::ASTContext& context);
  ~ParsedUnit();
  ParsedUnit(const ParsedUnit&) = delete;
  ParsedUnit& operator=(const ParsedUnit&) = delete;

  [[nodiscard]] clang::ASTContext& context() const;

  // Every function with a body in the project's own code: instantiations and lambdas, but no template patterns.
  [[nodiscard]] const std::vector<const clang::FunctionDecl*>& functions() const;

  // Code from a macro's body is placed at the macro's use, and a macro's argument where it is written.
  [[nodiscard]] Location locate(clang::SourceRange range) const;
  [[nodiscard]] std::string text_of(clang::SourceRange range) const;
  [[nodiscard]] bool in_library(clang::SourceLocation location) const;

  [[nodiscard]] std::string name_of(const clang::FunctionDecl& function) const;
  [[nodiscard]] std::string symbol_of(const clang::FunctionDecl& function) const;
  [[nodiscard]] Space space_of(const clang::FunctionDecl& function) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kernlint
