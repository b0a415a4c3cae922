// Takes the files that an index rules out off the list of each Parquet scan. The filters stay, so the rows are the
// same.
#include <atomic>

#include "translate.hpp"

#include "duckdb/common/multi_file/multi_file_reader.hpp"
#include "duckdb/main/client_context.hpp"
#include "duckdb/main/config.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/main/settings.hpp"
#include "duckdb/optimizer/optimizer_extension.hpp"

namespace skipstone {

using namespace duckdb;

namespace {

using Filters = vector<unique_ptr<Expression>>;

constexpr const char *SETTING = "skipstone_auto_enabled";

// Every Parquet scan has the same.
std::atomic<table_function_pushdown_complex_filter_t> own_pushdown;

bool is_enabled(ClientContext &context) {
  Value enabled;
  return context.TryGetCurrentSetting(SETTING, enabled) && !enabled.IsNull() && BooleanValue::Get(enabled) &&
         Settings::Get<EnableExternalAccessSetting>(context);
}

// Whether the scan gives the files' own columns and values. Table formats, and options such as `schema`, map them.
bool is_plain_parquet_scan(const LogicalGet &scan) {
  static const identifier_set_t HARMLESS = {
      "allow_empty",         "binary_as_string",  "can_have_nan",      "explicit_cardinality",
      "file_row_number",     "filename",          "hive_partitioning", "hive_types",
      "hive_types_autocast", "prefetch_strategy", "union_by_name",
  };
  const auto *files = dynamic_cast<const MultiFileBindData *>(scan.bind_data.get());
  if (!files || (scan.function.GetName() != "read_parquet" && scan.function.GetName() != "parquet_scan")) return false;
  const MultiFileReader &reader = *files->multi_file_reader;
  return typeid(reader) == typeid(MultiFileReader) && files->reader_bind.schema.empty() &&
         std::all_of(scan.named_parameters.begin(), scan.named_parameters.end(),
                     [](auto &option) { return HARMLESS.count(option.first); });
}

// That column counts the files on the list, so a shorter list would change it.
bool reads_file_index(const LogicalGet &scan) {
  return std::any_of(scan.GetColumnIds().begin(), scan.GetColumnIds().end(), [](const ColumnIndex &column) {
    return column.HasPrimaryIndex() && column.GetPrimaryIndex() == MultiFileReader::COLUMN_IDENTIFIER_FILE_INDEX;
  });
}

bool is_local(const OpenFileInfo &file) { return file.path.find("://") == string::npos; }

vector<OpenFileInfo> kept_files(vector<OpenFileInfo> files, const Predicate &predicate, const Translator &translator) {
  std::vector<ArrowSchema> fields;
  for (auto &[name, format] : translator.formats()) {
    fields.push_back({format.c_str(), name.c_str(), nullptr, 0, 0, nullptr, nullptr, mark_released, nullptr});
  }
  std::vector<ArrowSchema *> children;
  for (auto &field : fields) children.push_back(&field);
  ArrowSchema types{"+s", "", nullptr, 0, int64_t(children.size()), children.data(), nullptr, mark_released, nullptr};

  std::vector<const char *> paths;
  for (auto &file : files) paths.push_back(file.path.c_str());
  std::vector<uint8_t> keep_bits(files.size() / 8 + 1);
  call(sks_prune_files, paths.data(), paths.size(), predicate.get(), &types, keep_bits.data());

  vector<OpenFileInfo> kept;
  for (size_t file = 0; file < files.size(); file++) {
    if (bit(keep_bits.data(), file) || !is_local(files[file])) kept.push_back(std::move(files[file]));
  }
  return kept;
}

// EXPLAIN shows this as it shows DuckDB's own skipping of partitions.
void explain(ExtraOperatorInfo &info, const Translator &translator, idx_t listed, idx_t kept) {
  vector<string> columns;
  for (auto &[name, format] : translator.formats()) columns.push_back(name);
  info.file_filters +=
      (info.file_filters.empty() ? "skipstone(" : ", skipstone(") + StringUtil::Join(columns, ", ") + ")";
  if (!info.total_files.IsValid()) {
    info.total_files = listed;
    // No filter was used up.
    info.file_filter_expressions = Filters();
  }
  info.filtered_files = kept;
}

void skip_files(ClientContext &context, LogicalGet &scan, MultiFileBindData &files, const Filters &filters) {
  if (filters.empty() || reads_file_index(scan) || !is_local(files.file_list->GetFirstFile())) return;
  Translator translator(context, scan);
  vector<OpenFileInfo> kept;
  try {
    Predicate predicate = translator.translate_all(filters);
    if (translator.formats().empty()) return;
    kept = kept_files(files.file_list->GetAllFiles(), predicate, translator);
  } catch (const Failure &) {
    // A query that works without us has to work with us.
    return;
  }
  idx_t listed = files.file_list->GetTotalFileCount();
  if (kept.size() == listed) return;
  explain(scan.extra_info, translator, listed, kept.size());
  files.file_list = make_shared_ptr<SimpleMultiFileList>(std::move(kept));
  // With the footers of the few files that are left, DuckDB would plan by statistics that it had no use for before, and
  // those leave out NaN.
  files.initial_reader.reset();
  files.union_readers.clear();
}

void push_down(ClientContext &context, LogicalGet &scan, FunctionData *files, Filters &filters) {
  own_pushdown.load()(context, scan, files, filters);
  skip_files(context, scan, files->Cast<MultiFileBindData>(), filters);
}

void wrap_scans(LogicalOperator &plan) {
  for (auto &child : plan.children) wrap_scans(*child);
  if (plan.type != LogicalOperatorType::LOGICAL_GET || !is_plain_parquet_scan(plan.Cast<LogicalGet>())) return;
  auto &pushdown = plan.Cast<LogicalGet>().function.pushdown_complex_filter;
  table_function_pushdown_complex_filter_t known = nullptr;
  if (pushdown && (own_pushdown.compare_exchange_strong(known, pushdown) || known == pushdown)) pushdown = push_down;
}

}  // namespace
}  // namespace skipstone

extern "C" DUCKDB_CPP_EXTENSION_ENTRY(skipstone_auto, loader) {
  using namespace duckdb;
  DBConfig &config = DBConfig::GetConfig(loader.GetDatabaseInstance());
  config.AddExtensionOption(skipstone::SETTING, "Skip Parquet files by the Skipstone index beside them",
                            LogicalType::BOOLEAN, Value::BOOLEAN(true));
  OptimizerExtension hook;
  hook.pre_optimize_function = [](OptimizerExtensionInput &input, unique_ptr<LogicalOperator> &plan) {
    if (skipstone::is_enabled(input.context)) skipstone::wrap_scans(*plan);
  };
  OptimizerExtension::Register(config, std::move(hook));
}
