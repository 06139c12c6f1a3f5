#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Decl.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/location.h"
#include "model/parse_request.h"
#include "model/source_facts.h"

namespace kernlint {

// One Clang pass over a unit, with the questions that every analysis asks of it.
class ParsedUnit {
 public:
  // Whether a precompiled header may hold code of the project. Where it cannot, it is not read for that.
  enum class Precompiled { anything, library_only };

  explicit ParsedUnit(clang::ASTContext& context, Precompiled precompiled = Precompiled::anything);
  ~ParsedUnit();
  ParsedUnit(const ParsedUnit&) = delete;
  ParsedUnit& operator=(const ParsedUnit&) = delete;

  [[nodiscard]] clang::ASTContext& context() const;

  // The project's own declarations at file scope.
  [[nodiscard]] const std::vector<clang::Decl*>& declarations() const;

  // Every function with a body in the project's own code: instantiations and lambdas, but no template patterns.
  [[nodiscard]] const std::vector<const clang::FunctionDecl*>& functions() const;

  // Code from a macro's body is placed at the macro's use, and a macro's argument where it is written.
  [[nodiscard]] Location locate(clang::SourceRange range) const;
  [[nodiscard]] std::string text_of(clang::SourceRange range) const;
  [[nodiscard]] bool in_library(clang::SourceLocation location) const;
  // Where text can be put in before `location`: none in a library, or inside a macro's expansion.
  [[nodiscard]] std::optional<Location> insertion_before(clang::SourceLocation location) const;

  [[nodiscard]] std::string name_of(const clang::FunctionDecl& function) const;
  [[nodiscard]] std::string symbol_of(const clang::FunctionDecl& function) const;
  [[nodiscard]] Space space_of(const clang::FunctionDecl& function) const;
  // A __device__ or __managed__ variable is `global`; a static variable of the host has no storage on the device.
  [[nodiscard]] std::optional<Storage> storage_of(const clang::VarDecl& variable) const;
  [[nodiscard]] bool is_managed(const clang::VarDecl& variable) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kernlint
