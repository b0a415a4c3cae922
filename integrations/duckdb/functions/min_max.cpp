// skipstone_min and skipstone_max.
//
// The library takes a whole chunk for many groups at once, while DuckDB has a state for each group. So a state is only
// a group's number in a pool, and the states that meet in one call are first brought into one pool.
#include <strings.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "aggregate.hpp"
#include "to_arrow.hpp"
#include "values.hpp"

namespace skipstone {
namespace {

using Groups = std::vector<uint32_t>;

struct Pool {
  Handle<sks_grouped_minmax> pick(const Groups &groups) {
    std::lock_guard lock(mutex);
    return make<sks_grouped_minmax>(sks_grouped_minmax_pick, extremes.get(), groups.data(), groups.size());
  }

  // Takes what the `groups` of another pool, or of this one, have taken.
  void merge(const Groups &own_groups, Pool &other, const Groups &groups) {
    auto picked = other.pick(groups);
    std::lock_guard lock(mutex);
    call(sks_grouped_minmax_merge, extremes.get(), picked.get(), own_groups.data(), own_groups.size());
  }

  std::shared_ptr<const ValueReader> reader;
  uint32_t nested_nulls = 0;
  Handle<sks_grouped_minmax> extremes;
  std::atomic<uint64_t> group_count{0};
  std::mutex mutex;
};

struct Member {
  std::shared_ptr<Pool> pool;
  uint32_t group = 0;
};

// Some members by their pools: their groups there, and a number that goes with each.
class ByPool {
 public:
  void add(const Member &member, uint32_t number) {
    auto &[groups, numbers] = pools_[member.pool];
    groups.push_back(member.group);
    numbers.push_back(number);
  }

  // Each goes into the group of its number.
  void merge_into(Pool &target) const {
    for (auto &[pool, members] : pools_) target.merge(members.second, *pool, members.first);
  }

  auto begin() const { return pools_.begin(); }
  auto end() const { return pools_.end(); }

 private:
  std::unordered_map<std::shared_ptr<Pool>, std::pair<Groups, Groups>> pools_;
};

// Brings the members into the largest of their pools, or into a new one, and returns their groups there.
template <class NewPool>
Groups gather(Member *const *members, size_t count, NewPool new_pool) {
  if (members[0]->pool && std::equal(members + 1, members + count, members)) return Groups(count, members[0]->group);
  const std::shared_ptr<Pool> *largest = &members[0]->pool;
  for (size_t row = 1; row < count; row++) {
    const auto &pool = members[row]->pool;
    if (pool && pool != *largest && (!*largest || pool->group_count > (*largest)->group_count)) largest = &pool;
  }
  std::shared_ptr<Pool> pool = *largest ? *largest : new_pool();
  ByPool moved;
  Groups groups(count);
  for (size_t row = 0; row < count; row++) {
    Member &member = *members[row];
    if (member.pool != pool) {
      uint64_t group = pool->group_count++;
      if (group > UINT32_MAX) throw std::runtime_error("there are more groups than 32 bits can number");
      if (member.pool) moved.add(member, group);
      member = {pool, uint32_t(group)};
    }
    groups[row] = member.group;
  }
  moved.merge_into(*pool);
  return groups;
}

uint32_t read_nested_nulls(const duckdb_string_t &stored) {
  std::string name(view_of(stored));
  if (strcasecmp(name.c_str(), "highest") == 0) return SKS_NULLS_HIGHEST;
  if (strcasecmp(name.c_str(), "lowest") == 0) return SKS_NULLS_LOWEST;
  if (strcasecmp(name.c_str(), "indeterminate") == 0) return SKS_NULLS_INDETERMINATE;
  throw std::runtime_error("the null mode is '" + name + "', and has to be one of highest, lowest, indeterminate");
}

template <auto Finish>
struct Extreme {
  using State = Member;

  static void update(duckdb_vector values, duckdb_vector option, Member **members, idx_t count) {
    auto order = sized<sks_order>();
    if (option)
      order.nested_nulls = constant_option<duckdb_string_t>(option, count, "the null mode", read_nested_nulls);
    LentArray array(values, 0, count);
    sks_keys rows = array.keys();
    Groups groups = gather(members, count, [&] {
      auto pool = std::make_shared<Pool>();
      pool->reader = std::make_shared<ValueReader>(type_of(values));
      pool->nested_nulls = order.nested_nulls;
      pool->extremes = make<sks_grouped_minmax>(sks_grouped_minmax_new, &rows, &order);
      return pool;
    });
    Pool &pool = *members[0]->pool;
    if (pool.nested_nulls != order.nested_nulls)
      throw std::runtime_error("the null mode has to be the same in every row");
    std::lock_guard lock(pool.mutex);
    call(sks_grouped_minmax_update, pool.extremes.get(), &rows, groups.data());
  }

  static void combine(Member **from, Member **into, idx_t count) {
    std::vector<Member *> sources, targets;
    // A window over distinct values passes chains, in which a source has to have taken in the one before it.
    std::unordered_set<Member *> waiting;
    for (idx_t row = 0; row < count; row++) {
      if (waiting.count(from[row])) {
        combine_at_once(std::exchange(sources, {}), std::exchange(targets, {}));
        waiting = {};
      }
      if (!from[row]->pool) continue;
      sources.push_back(from[row]);
      targets.push_back(into[row]);
      waiting.insert(into[row]);
    }
    combine_at_once(sources, targets);
  }

  static void combine_at_once(const std::vector<Member *> &sources, const std::vector<Member *> &targets) {
    if (sources.empty()) return;
    Groups groups = gather(targets.data(), targets.size(), [&] {
      auto pool = std::make_shared<Pool>();
      pool->reader = sources[0]->pool->reader;
      pool->nested_nulls = sources[0]->pool->nested_nulls;
      pool->extremes = sources[0]->pool->pick({});
      return pool;
    });
    ByPool merged;
    for (size_t row = 0; row < sources.size(); row++) merged.add(*sources[row], groups[row]);
    merged.merge_into(*targets[0]->pool);
  }

  static void finish(Member **members, idx_t count, duckdb_vector result, idx_t first) {
    std::vector<Value> values(count);
    ByPool pools;
    for (idx_t row = 0; row < count; row++) {
      if (members[row]->pool) {
        pools.add(*members[row], row);
      } else {
        values[row] = make_null();
      }
    }
    for (auto &[pool, found] : pools) {
      auto &[groups, rows] = found;
      Released<ArrowArray> extremes;
      call(Finish, pool->pick(groups).get(), &extremes, nullptr);
      for (size_t number = 0; number < rows.size(); number++)
        values[rows[number]] = pool->reader->read(extremes, number);
    }
    Type own_type = type_of(result);
    write_values(values, pools.begin() == pools.end() ? own_type.get() : pools.begin()->first->reader->type(), result,
                 first);
  }

  // The C API cannot make a result's type follow its argument's. So the commonest types each have an overload, and the
  // rest give a VARIANT.
  static void register_as(const char *name, duckdb_connection connection) {
    AggregateSet<Extreme> set(name);
    auto add = [&, mode = type_of(DUCKDB_TYPE_VARCHAR)](const Type &argument, const Type &result) {
      set.add({argument.get()}, result.get());
      set.add({argument.get(), mode.get()}, result.get());
    };
    add(type_of(DUCKDB_TYPE_ANY), type_of(DUCKDB_TYPE_VARIANT));
    for (const FlatType &flat : flat_types()) {
      Type type = type_of(flat.id);
      for (int depth = 0; flat.format && depth < 3; depth++, type = list_of(type)) add(type, type);
    }
    set.register_in(connection);
  }
};

}  // namespace

void register_min_and_max(duckdb_connection connection) {
  Extreme<sks_grouped_minmax_min>::register_as("skipstone_min", connection);
  Extreme<sks_grouped_minmax_max>::register_as("skipstone_max", connection);
}

}  // namespace skipstone
