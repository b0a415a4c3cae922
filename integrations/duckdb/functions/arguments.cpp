#include "arguments.hpp"

#include <strings.h>

namespace skipstone {
namespace {

// As a C string, an argument's text would end at a NUL, and mean something else. Only a vector tells its length.
std::string whole_text(const Value &value, const std::string &what) {
  if (duckdb_is_null_value(value.get())) throw std::runtime_error(what + " is NULL");
  Owned<duckdb_vector> vector(duckdb_create_vector(duckdb_get_value_type(value.get()), 1));
  duckdb_vector_reference_value(vector.get(), value.get());
  std::string text(view_of(*data_of<duckdb_string_t>(vector.get())));
  if (text.find('\0') != std::string::npos) throw std::runtime_error(what + " has a NUL character");
  return text;
}

// The setting `disabled_filesystems` cannot be read back, so this tries a file that is always there.
bool has_local_files(duckdb_client_context context) {
  duckdb_file_system files = duckdb_client_context_get_file_system(context);
  duckdb_file_open_options options = duckdb_create_file_open_options();
  duckdb_file_open_options_set_flag(options, DUCKDB_FILE_FLAG_READ, true);
  duckdb_file_handle file = nullptr;
  bool is_open = duckdb_file_system_open(files, "/dev/null", options, &file) == DuckDBSuccess;
  duckdb_destroy_file_handle(&file);
  duckdb_destroy_file_open_options(&options);
  duckdb_destroy_file_system(&files);
  return is_open;
}

}  // namespace

Arguments::Arguments(duckdb_bind_info info) : info_(info) {
  duckdb_client_context context;
  duckdb_table_function_get_client_context(info, &context);
  context_.reset(context);
  Value is_allowed = setting("enable_external_access");
  if (!is_allowed || !duckdb_get_bool(is_allowed.get()) || !has_local_files(context)) {
    throw std::runtime_error("access to files is disabled by this database's configuration");
  }
}

Handle<sks_table> Arguments::table() const {
  auto index = text("index");
  return make<sks_table>(sks_table_open, required(0, "the path").c_str(), index ? index->c_str() : nullptr);
}

Handle<sks_predicate> Arguments::predicate() const {
  return make<sks_predicate>(sks_predicate_parse, required(1, "the predicate").c_str());
}

size_t Arguments::threads() const {
  Value threads = setting("threads");
  return threads ? duckdb_get_uint64(threads.get()) : 1;
}

Value Arguments::named(const char *name) const {
  Value value(duckdb_bind_get_named_parameter(info_, name));
  return value && !duckdb_is_null_value(value.get()) ? std::move(value) : nullptr;
}

std::optional<std::string> Arguments::text(const char *name) const {
  Value value = named(name);
  return value ? std::optional(whole_text(value, name)) : std::nullopt;
}

std::optional<std::vector<std::string>> Arguments::texts(const char *name) const {
  Value list = named(name);
  if (!list) return std::nullopt;
  std::vector<std::string> items;
  for (idx_t item = 0; item < duckdb_get_list_size(list.get()); item++) {
    items.push_back(whole_text(Value(duckdb_get_list_child(list.get(), item)), std::string("an item of ") + name));
  }
  return items;
}

uint64_t Arguments::positive(const char *name, uint64_t most) const {
  Value value = named(name);
  int64_t number = value ? duckdb_get_int64(value.get()) : 0;
  if (value && (number < 1 || static_cast<uint64_t>(number) > most)) {
    throw std::runtime_error(std::string(name) + " has to be from 1 to " + std::to_string(most));
  }
  return number;
}

std::optional<uint32_t> Arguments::choice(const char *name, std::initializer_list<std::string_view> choices) const {
  auto given = text(name);
  if (!given) return std::nullopt;
  std::string known;
  for (auto choice = choices.begin(); choice != choices.end(); choice++) {
    if (strcasecmp(given->c_str(), choice->data()) == 0) return choice - choices.begin();
    known.append(known.empty() ? "" : ", ").append(*choice);
  }
  throw std::runtime_error(std::string(name) + " is '" + *given + "', and has to be one of " + known);
}

std::string Arguments::required(idx_t position, const char *what) const {
  return whole_text(Value(duckdb_bind_get_parameter(info_, position)), what);
}

Value Arguments::setting(const char *name) const {
  return Value(duckdb_client_context_get_config_option(context_.get(), name, nullptr));
}

Owned<duckdb_table_function> new_table_function(const char *name, int more_texts) {
  Owned<duckdb_table_function> function(duckdb_create_table_function());
  Type text = type_of(DUCKDB_TYPE_VARCHAR);
  duckdb_table_function_set_name(function.get(), name);
  for (int added = 0; added <= more_texts; added++) duckdb_table_function_add_parameter(function.get(), text.get());
  duckdb_table_function_add_named_parameter(function.get(), "index", text.get());
  return function;
}

}  // namespace skipstone
