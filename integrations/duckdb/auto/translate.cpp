#include "translate.hpp"

#include "constants.hpp"
#include "duckdb/function/scalar/struct_utils.hpp"
#include "duckdb/main/settings.hpp"
#include "duckdb/planner/expression/bound_between_expression.hpp"
#include "duckdb/planner/expression/bound_cast_expression.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/expression/bound_comparison_expression.hpp"
#include "duckdb/planner/expression/bound_conjunction_expression.hpp"
#include "duckdb/planner/expression/bound_constant_expression.hpp"

namespace skipstone {

using namespace duckdb;

namespace {

template <class Join>
Predicate joined(Join join, std::vector<Predicate> parts) {
  for (Predicate &part : parts) {
    if (!part) part = make<sks_predicate>(sks_predicate_unknown);
  }
  std::vector<sks_predicate *> given(parts.size());
  std::transform(parts.begin(), parts.end(), given.begin(), [](Predicate &part) { return part.release(); });
  return make<sks_predicate>(join, given.data(), given.size());
}

Predicate negated(Predicate part) { return part ? make<sks_predicate>(sks_predicate_not, part.release()) : nullptr; }

const Value *constant_of(const Expression &expression) {
  bool is_constant = expression.GetExpressionClass() == ExpressionClass::BOUND_CONSTANT;
  return is_constant ? &expression.Cast<BoundConstantExpression>().GetValue() : nullptr;
}

std::optional<Constants> constants_of(const LogicalType &type, const Expression &expression) {
  return constant_of(expression) ? Constants::of(type, {*constant_of(expression)}) : std::nullopt;
}

uint32_t comparison_of(ExpressionType comparison) {
  switch (comparison) {
    case ExpressionType::COMPARE_EQUAL: return SKS_EQUAL;
    case ExpressionType::COMPARE_NOTEQUAL: return SKS_NOT_EQUAL;
    case ExpressionType::COMPARE_LESSTHAN: return SKS_LESS;
    case ExpressionType::COMPARE_LESSTHANOREQUALTO: return SKS_LESS_OR_EQUAL;
    case ExpressionType::COMPARE_GREATERTHAN: return SKS_GREATER;
    case ExpressionType::COMPARE_GREATERTHANOREQUALTO: return SKS_GREATER_OR_EQUAL;
    case ExpressionType::COMPARE_DISTINCT_FROM: return SKS_DISTINCT;
    case ExpressionType::COMPARE_NOT_DISTINCT_FROM: return SKS_NOT_DISTINCT;
    default: return 0;
  }
}

// The library writes the way into a struct or list with these, and takes names as C strings.
bool is_plain_name(const string &name) { return name.find_first_of(std::string_view(".[\0", 3)) == string::npos; }

bool is_named(const BoundFunctionExpression &call, std::initializer_list<const char *> names) {
  return std::any_of(names.begin(), names.end(), [&](const char *name) { return call.Function().GetName() == name; });
}

}  // namespace

Translator::Translator(ClientContext &context, const LogicalGet &scan)
    : scan_(scan),
      files_(scan.bind_data->Cast<MultiFileBindData>()),
      has_default_collation_(!Settings::Get<DefaultCollationSetting>(context).empty()) {}

Predicate Translator::translate_all(const vector<unique_ptr<Expression>> &filters) {
  std::vector<Predicate> parts;
  for (auto &filter : filters) parts.push_back(translate(*filter));
  return joined(sks_predicate_and, std::move(parts));
}

Predicate Translator::translate(const Expression &filter) {
  if (filter.GetReturnType().id() != LogicalTypeId::BOOLEAN) return nullptr;
  if (find_column(filter)) return is_in(filter, {Value::BOOLEAN(true)});
  switch (filter.GetExpressionClass()) {
    case ExpressionClass::BOUND_CONJUNCTION: {
      std::vector<Predicate> parts;
      for (auto &part : filter.Cast<BoundConjunctionExpression>().GetChildren()) parts.push_back(translate(*part));
      bool is_and = filter.GetExpressionType() == ExpressionType::CONJUNCTION_AND;
      return joined(is_and ? sks_predicate_and : sks_predicate_or, std::move(parts));
    }
    case ExpressionClass::BOUND_OPERATOR: return translate_operator(filter.Cast<BoundOperatorExpression>());
    case ExpressionClass::BOUND_FUNCTION: return translate_function(filter.Cast<BoundFunctionExpression>());
    default: return nullptr;
  }
}

Predicate Translator::translate_operator(const BoundOperatorExpression &filter) {
  auto &children = filter.GetChildren();
  switch (ExpressionType type = filter.GetExpressionType()) {
    case ExpressionType::OPERATOR_NOT: return negated(translate(*children[0]));
    case ExpressionType::OPERATOR_IS_NULL:
    case ExpressionType::OPERATOR_IS_NOT_NULL: {
      auto column = tested_column(*children[0]);
      Predicate is_null = column ? make<sks_predicate>(sks_predicate_is_null, column->c_str()) : nullptr;
      return type == ExpressionType::OPERATOR_IS_NULL ? std::move(is_null) : negated(std::move(is_null));
    }
    case ExpressionType::COMPARE_IN:
    case ExpressionType::COMPARE_NOT_IN: {
      vector<Value> values;
      for (size_t child = 1; child < children.size(); child++) {
        if (!constant_of(*children[child])) return nullptr;
        values.push_back(*constant_of(*children[child]));
      }
      Predicate is_listed = is_in(*children[0], values);
      return type == ExpressionType::COMPARE_IN ? std::move(is_listed) : negated(std::move(is_listed));
    }
    default: return nullptr;
  }
}

Predicate Translator::translate_function(const BoundFunctionExpression &filter) {
  auto &children = filter.GetChildren();
  if (BoundComparisonExpression::IsComparison(filter)) {
    return compare(BoundComparisonExpression::Left(filter), filter.GetExpressionType(),
                   BoundComparisonExpression::Right(filter));
  }
  if (filter.GetExpressionType() == ExpressionType::COMPARE_BETWEEN) {
    using Between = BoundBetweenExpression;
    std::vector<Predicate> ends;
    ends.push_back(compare(Between::Input(filter), Between::LowerComparisonType(filter), Between::LowerBound(filter)));
    ends.push_back(compare(Between::Input(filter), Between::UpperComparisonType(filter), Between::UpperBound(filter)));
    return joined(sks_predicate_and, std::move(ends));
  }
  if (children.size() != 2) return nullptr;
  const Expression &left = *children[0], &right = *children[1];
  const LogicalType &type = left.GetReturnType();

  if (is_named(filter, {"prefix", "starts_with", "^@"}) && type.id() == LogicalTypeId::VARCHAR) {
    auto column = constants_of(type, right) ? tested_column(left) : std::nullopt;
    if (!column) return nullptr;
    const string &prefix = StringValue::Get(*constant_of(right));
    return make<sks_predicate>(sks_predicate_starts_with, column->c_str(), prefix.data(), prefix.size());
  }
  if (!is_named(filter, {"list_contains", "list_has", "array_contains", "array_has", "contains"}) ||
      type.id() != LogicalTypeId::LIST) {
    return nullptr;
  }
  if (const Value *list = constant_of(left))
    return list->IsNull() ? nullptr : is_in(right, ListValue::GetChildren(*list));
  auto column = find_column(left);
  auto item = constants_of(ListType::GetChildType(type), right);
  if (!column || !item || !note_type(column->name + "[]", ListType::GetChildType(type))) return nullptr;
  sks_keys key = item->keys();
  return make<sks_predicate>(sks_predicate_contains, column->name.c_str(), SKS_LIST_ITEMS, &key);
}

Predicate Translator::compare(const Expression &left, ExpressionType comparison, const Expression &right) {
  if (!comparison_of(comparison)) return nullptr;
  if (constant_of(left) && !constant_of(right)) return compare(right, FlipComparisonExpression(comparison), left);
  auto constant = constants_of(left.GetReturnType(), right);
  auto column = constant ? tested_column(left) : std::nullopt;
  if (!column) return nullptr;
  sks_keys key = constant->keys();
  return make<sks_predicate>(sks_predicate_compare, column->c_str(), comparison_of(comparison), &key);
}

Predicate Translator::is_in(const Expression &tested, const vector<Value> &values) {
  auto constants = Constants::of(tested.GetReturnType(), values);
  auto column = constants ? tested_column(tested) : std::nullopt;
  if (!column) return nullptr;
  sks_keys keys = constants->keys();
  return make<sks_predicate>(sks_predicate_in, column->c_str(), &keys);
}

std::optional<Translator::Column> Translator::find_column(const Expression &expression) const {
  if (expression.GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF) {
    auto &reference = expression.Cast<BoundColumnRefExpression>();
    const ColumnBinding &binding = reference.Binding();
    if (reference.Depth() > 0 || binding.table_index != scan_.table_index) return std::nullopt;
    const ColumnIndex &index = scan_.GetColumnIds()[binding.column_index];
    if (!index.HasPrimaryIndex() || index.IsVirtualColumn() || index.IsPushdownExtract()) return std::nullopt;
    idx_t position = index.GetPrimaryIndex();
    Column column{files_.names[position].GetIdentifierName(), files_.types[position]};
    bool is_stored = !files_.IsGeneratedColumn(position) && column.type == expression.GetReturnType();
    return is_stored && is_plain_name(column.name) ? std::optional(column) : std::nullopt;
  }
  if (expression.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) return std::nullopt;
  auto &call = expression.Cast<BoundFunctionExpression>();
  if (BoundCastExpression::IsCast(call)) {
    // The one kind of cast that changes no value.
    const LogicalType &from = BoundCastExpression::Child(call).GetReturnType(), &to = call.GetReturnType();
    bool is_widening = from.IsIntegral() && to.IsIntegral() && !BoundCastExpression::CastCanThrow(from, to, false);
    return is_widening ? find_column(BoundCastExpression::Child(call)) : std::nullopt;
  }
  idx_t field;
  auto outer = TryGetStructExtractChildIndex(call, field) ? find_column(*call.GetChildren()[0]) : std::nullopt;
  if (!outer || outer->type.id() != LogicalTypeId::STRUCT) return std::nullopt;
  const string &name = StructType::GetChildName(outer->type, field).GetIdentifierName();
  if (!is_plain_name(name)) return std::nullopt;
  return Column{outer->name + "." + name, StructType::GetChildType(outer->type, field)};
}

std::optional<std::string> Translator::tested_column(const Expression &expression) {
  auto column = find_column(expression);
  return column && note_type(column->name, column->type) ? std::optional(column->name) : std::nullopt;
}

bool Translator::note_type(const std::string &name, const LogicalType &type) {
  auto format = format_of(type);
  if (!format || (has_default_collation_ && type.id() == LogicalTypeId::VARCHAR)) return false;
  formats_[name] = *format;
  return true;
}

}  // namespace skipstone
