// DuckDB's filters on a Parquet scan as a Skipstone predicate. Whatever has no exact equivalent is unknown.
#pragma once

#include <map>
#include <optional>

#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "duckdb/planner/expression/bound_operator_expression.hpp"
#include "duckdb/planner/operator/logical_get.hpp"

#include "../library.hpp"

namespace skipstone {

using Predicate = Handle<sks_predicate>;

class Translator {
 public:
  Translator(duckdb::ClientContext &context, const duckdb::LogicalGet &scan);

  // The AND of them.
  Predicate translate_all(const duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> &filters);

  // The Arrow format of DuckDB's type for each column that is tested so far. With none, nothing can be skipped.
  const std::map<std::string, std::string> &formats() const { return formats_; }

 private:
  struct Column {
    std::string name;
    duckdb::LogicalType type;
  };

  // These give NULL for what is unknown.
  Predicate translate(const duckdb::Expression &filter);
  Predicate translate_operator(const duckdb::BoundOperatorExpression &filter);
  Predicate translate_function(const duckdb::BoundFunctionExpression &filter);
  Predicate compare(const duckdb::Expression &left, duckdb::ExpressionType comparison, const duckdb::Expression &right);
  Predicate is_in(const duckdb::Expression &tested, const duckdb::vector<duckdb::Value> &values);

  std::optional<Column> find_column(const duckdb::Expression &expression) const;
  // The name of a column that can be tested, whose type is then noted.
  std::optional<std::string> tested_column(const duckdb::Expression &expression);
  bool note_type(const std::string &name, const duckdb::LogicalType &type);

  const duckdb::LogicalGet &scan_;
  const duckdb::MultiFileBindData &files_;
  bool has_default_collation_;
  std::map<std::string, std::string> formats_;
};

}  // namespace skipstone
