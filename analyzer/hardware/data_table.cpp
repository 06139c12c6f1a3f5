#include "hardware/data_table.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <stdexcept>
#include <string>

#include "support/embedded.h"

namespace kernlint {

DataTable::DataTable(std::string_view embedded_path) {
  for (const llvm::StringRef line : llvm::split(embedded_files().at(embedded_path), '\n')) {
    if (line.trim().empty() || line.starts_with("#")) continue;
    auto& target = columns_.empty() ? columns_ : cells_;
    for (std::size_t start = 0; start <= line.size();) {
      const std::size_t end = std::min(line.find(',', start), line.size());
      target.push_back(line.slice(start, end).trim());
      start = end + 1;
    }
    if (cells_.size() % columns_.size() != 0) throw std::logic_error("wrong number of cells in: " + line.str());
  }
}

std::string_view DataTable::text(std::size_t row, std::string_view column) const {
  const auto found = std::ranges::find(columns_, column);
  if (found == columns_.end()) throw std::logic_error("no column " + std::string(column));
  return cells_.at(row * columns_.size() + static_cast<std::size_t>(found - columns_.begin()));
}

std::optional<double> DataTable::number(std::size_t row, std::string_view column) const {
  const std::string_view cell = text(row, column);
  if (cell.empty()) return std::nullopt;
  double value = 0;
  if (!llvm::to_float(cell, value)) throw std::logic_error("not a number: " + std::string(cell));
  return value;
}

int DataTable::integer(std::size_t row, std::string_view column) const {
  return static_cast<int>(number(row, column).value());
}

}  // namespace kernlint
