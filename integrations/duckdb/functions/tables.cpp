// skipstone_index, skipstone_advise and skipstone_files.
#include <algorithm>
#include <cmath>
#include <functional>

#include "arguments.hpp"
#include "values.hpp"

namespace skipstone {
namespace {

using Row = std::vector<Value>;

// What a bound call does each time that it is executed, and not before: EXPLAIN and DESCRIBE build no index.
using Job = std::function<std::vector<Row>()>;

struct Progress {
  std::vector<Row> rows;
  size_t returned = 0;
};

template <class... Values>
Row row_of(Values... values) {
  Row row;
  (row.push_back(std::move(values)), ...);
  return row;
}

Value make_count(uint64_t count) { return Value(duckdb_create_int64(count)); }

Value make_share(double share, bool is_known) { return is_known ? Value(duckdb_create_double(share)) : make_null(); }

void add_columns(duckdb_bind_info info, const Type &type, std::initializer_list<const char *> names) {
  for (const char *name : names) duckdb_bind_add_result_column(info, name, type.get());
}

// The options that skipstone_index and skipstone_advise share.
struct Choosing {
  explicit Choosing(const Arguments &arguments) : workload(arguments.text("workload")) {
    auto method = arguments.choice("method", {"skipping", "correlation"});
    auto kind = arguments.choice("kind", {"auto", "bloom", "cuckoo"});
    Value false_rate = arguments.named("false_rate");
    given.method = method.value_or(SKS_METHOD_SKIPPING);
    given.max_columns = arguments.positive("max", INT32_MAX);
    given.budget = arguments.positive("budget", INT64_MAX);
    given.kind = kind ? SKS_INDEX_AUTO + *kind : 0;
    given.false_rate = false_rate ? duckdb_get_double(false_rate.get()) : 0;
    given.max_values = arguments.positive("max_values", INT32_MAX);
    given.threads = arguments.threads();
    if (false_rate && given.false_rate == 0) throw std::runtime_error("false_rate has to be above 0");
    is_asked_for = method || given.max_columns || given.budget || workload;
  }

  sks_advise_options options() const {
    sks_advise_options options = given;
    options.workload = workload ? workload->c_str() : nullptr;
    return options;
  }

  static void declare(duckdb_table_function function) {
    auto add = [&](duckdb_type id, std::initializer_list<const char *> names) {
      for (const char *name : names) duckdb_table_function_add_named_parameter(function, name, type_of(id).get());
    };
    add(DUCKDB_TYPE_VARCHAR, {"method", "workload", "kind"});
    add(DUCKDB_TYPE_BIGINT, {"max", "budget", "max_values"});
    add(DUCKDB_TYPE_DOUBLE, {"false_rate"});
  }

  sks_advise_options given = sized<sks_advise_options>();
  std::optional<std::string> workload;
  bool is_asked_for;
};

// The names that sks_table_index reports. An exception must not pass through the library.
struct KeyColumns {
  static void note(void *context, const char *name) noexcept {
    auto &columns = *static_cast<KeyColumns *>(context);
    try {
      columns.names.push_back(make_text(name));
    } catch (...) {
      columns.failure = std::current_exception();
    }
  }

  Value list() const {
    if (failure) std::rethrow_exception(failure);
    return make_list(type_of(DUCKDB_TYPE_VARCHAR).get(), names);
  }

  std::vector<Value> names;
  std::exception_ptr failure;
};

Job bind_index(duckdb_bind_info info, const Arguments &arguments) {
  add_columns(info, list_of(type_of(DUCKDB_TYPE_VARCHAR)), {"columns"});
  add_columns(info, type_of(DUCKDB_TYPE_BIGINT), {"indexed", "unchanged", "compacted", "unsettled", "bytes"});
  return [table = std::shared_ptr(arguments.table()), columns = arguments.texts("columns"),
          choosing = Choosing(arguments)] {
    sks_advise_options advice = choosing.options();
    std::vector<const char *> names;
    names.reserve(1);
    for (size_t column = 0; columns && column < columns->size(); column++) names.push_back((*columns)[column].c_str());

    auto options = sized<sks_index_options>();
    options.columns = columns ? names.data() : nullptr;
    options.column_count = names.size();
    options.false_rate = advice.false_rate;
    options.kind = advice.kind;
    options.max_values = advice.max_values;
    options.threads = advice.threads;
    options.advice = choosing.is_asked_for ? &advice : nullptr;
    KeyColumns keyed;
    options.context = &keyed;
    options.on_column = KeyColumns::note;
    auto report = sized<sks_index_report>();
    call(sks_table_index, table.get(), &options, &report);

    std::vector<Row> rows;
    rows.push_back(row_of(keyed.list(), make_count(report.indexed), make_count(report.unchanged),
                          make_count(report.compacted), make_count(report.unsettled), make_count(report.bytes)));
    return rows;
  };
}

Job bind_advise(duckdb_bind_info info, const Arguments &arguments) {
  add_columns(info, type_of(DUCKDB_TYPE_VARCHAR), {"column_name", "column_type"});
  add_columns(info, type_of(DUCKDB_TYPE_BOOLEAN), {"selected"});
  add_columns(info, type_of(DUCKDB_TYPE_VARCHAR), {"kind"});
  add_columns(info, type_of(DUCKDB_TYPE_BIGINT), {"bytes"});
  add_columns(info, type_of(DUCKDB_TYPE_DOUBLE), {"skipping", "gain", "correlation"});
  add_columns(info, type_of(DUCKDB_TYPE_VARCHAR), {"reason"});
  return [table = std::shared_ptr(arguments.table()), choosing = Choosing(arguments)] {
    static const char *const KINDS[] = {"bounds", "value set", "bloom", "cuckoo"};
    sks_advise_options options = choosing.options();
    auto advice = make<sks_advice>(sks_table_advise, table.get(), &options);
    auto counts = sized<sks_advice_info>();
    call(sks_advice_describe, advice.get(), &counts);

    std::vector<Row> rows;
    for (size_t rank = 0; rank < counts.columns; rank++) {
      auto column = sized<sks_column_advice>();
      call(sks_advice_column, advice.get(), rank, &column);
      bool is_estimated = options.method == SKS_METHOD_SKIPPING;
      rows.push_back(row_of(make_text(column.column), make_text(column.type_name),
                            Value(duckdb_create_bool(column.selected)),
                            is_estimated ? make_text(KINDS[column.kind]) : make_null(),
                            is_estimated ? make_count(column.bytes) : make_null(),
                            make_share(column.skipping, is_estimated), make_share(column.gain, is_estimated),
                            make_share(column.correlation, !std::isnan(column.correlation)), make_text(column.reason)));
    }
    return rows;
  };
}

Job bind_files(duckdb_bind_info info, const Arguments &arguments) {
  add_columns(info, type_of(DUCKDB_TYPE_VARCHAR), {"file"});
  add_columns(info, list_of(type_of(DUCKDB_TYPE_BIGINT)), {"row_groups"});
  add_columns(info, type_of(DUCKDB_TYPE_VARCHAR), {"reason"});
  return [table = std::shared_ptr(arguments.table()), predicate = std::shared_ptr(arguments.predicate()),
          threads = arguments.threads()] {
    static const char *const REASONS[] = {"match", "unindexed", "changed", "damaged"};
    auto pruned = make<sks_pruned>(sks_table_prune, table.get(), predicate.get(), threads);
    auto counts = sized<sks_pruned_info>();
    call(sks_pruned_describe, pruned.get(), &counts);

    std::vector<Row> rows;
    for (size_t number = 0; number < counts.kept_files; number++) {
      auto file = sized<sks_kept_file>();
      call(sks_pruned_file, pruned.get(), number, &file);
      std::vector<Value> row_groups;
      std::transform(file.row_groups, file.row_groups + file.row_group_count, std::back_inserter(row_groups),
                     make_count);
      rows.push_back(row_of(make_text(file.path), make_list(type_of(DUCKDB_TYPE_BIGINT).get(), row_groups),
                            make_text(REASONS[file.reason])));
    }
    return rows;
  };
}

template <Job (*Bind)(duckdb_bind_info, const Arguments &)>
void bind(duckdb_bind_info info) {
  guard(info, duckdb_bind_set_error,
        [&] { duckdb_bind_set_bind_data(info, new Job(Bind(info, Arguments(info))), destroy<Job>); });
}

void run_job(duckdb_init_info info) {
  guard(info, duckdb_init_set_error, [&] {
    const Job &job = *static_cast<Job *>(duckdb_init_get_bind_data(info));
    duckdb_init_set_init_data(info, new Progress{job()}, destroy<Progress>);
  });
}

void return_rows(duckdb_function_info info, duckdb_data_chunk output) {
  guard(info, duckdb_function_set_error, [&] {
    auto &[rows, returned] = *static_cast<Progress *>(duckdb_function_get_init_data(info));
    size_t count = std::min<size_t>(rows.size() - returned, duckdb_vector_size());
    for (idx_t column = 0; count > 0 && column < duckdb_data_chunk_get_column_count(output); column++) {
      std::vector<Value> values;
      for (size_t row = returned; row < returned + count; row++) values.push_back(std::move(rows[row][column]));
      duckdb_vector vector = duckdb_data_chunk_get_vector(output, column);
      write_values(values, type_of(vector).get(), vector, 0);
    }
    returned += count;
    duckdb_data_chunk_set_size(output, count);
  });
}

}  // namespace

void register_table_functions(duckdb_connection connection) {
  auto add = [&](const char *name, int more_texts, duckdb_table_function_bind_t bind,
                 void (*declare)(duckdb_table_function)) {
    auto function = new_table_function(name, more_texts);
    declare(function.get());
    duckdb_table_function_set_bind(function.get(), bind);
    duckdb_table_function_set_init(function.get(), run_job);
    duckdb_table_function_set_function(function.get(), return_rows);
    check_registered(duckdb_register_table_function(connection, function.get()), name);
  };
  add("skipstone_index", 0, bind<bind_index>, [](duckdb_table_function function) {
    Choosing::declare(function);
    duckdb_table_function_add_named_parameter(function, "columns", list_of(type_of(DUCKDB_TYPE_VARCHAR)).get());
  });
  add("skipstone_advise", 0, bind<bind_advise>, Choosing::declare);
  add("skipstone_files", 1, bind<bind_files>, [](duckdb_table_function) {});
}

}  // namespace skipstone
