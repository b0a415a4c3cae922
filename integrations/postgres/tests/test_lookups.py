"""Types, operators and nulls, against a sequential scan."""

import pytest
from postgres_server import Server, Session
from psycopg import errors
from scans import BY_INDEX, check, check_rows_are_found, pages, summaries

VALUES = {
    "smallint": "{} - 3000",
    "integer": "{} * 7919 - 999999",
    "bigint": "{} * 1000000007::bigint",
    "uuid": "md5({}::text)",
    "text": "'é' || {}",
    "varchar(20)": "'k' || {}",
    "char(12)": "'k' || {}",
    "bytea": "int4send({})",
    "date": "date '1990-01-01' + {}",
    "timestamp": "timestamp '1999-12-30' + {} * interval '61.5 s'",
    "timestamptz": "timestamptz '1969-12-30 00:00Z' + {} * interval '61.5 s'",
    "positive": "{} + 1",
}
INDEX = "CREATE INDEX i ON t USING brin (k skipstone_bloom_ops) WITH (pages_per_range = 1)"
IGNORING_CASE = "CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"


def create(db: Session, kind: str) -> None:
    db.run("CREATE DOMAIN positive AS integer CHECK (VALUE > 0)")
    db.run(f"CREATE TABLE t AS SELECT ({VALUES[kind].format('n')})::{kind} AS k FROM generate_series(0, 5999) n")
    db.run(INDEX)


@pytest.mark.parametrize("kind", VALUES)
def test_a_lookup_reads_only_the_pages_of_its_keys(db: Session, kind: str) -> None:
    create(db, kind)
    first, last, absent = (f"({VALUES[kind].format(number)})::{kind}" for number in [0, 5999, 6000])
    assert check(db, f"k = {first}") == check(db, f"{last} = k") == 1
    assert check(db, f"k = {absent}") == check(db, f"k IN ({absent}, NULL)") == 0
    assert check(db, f"k = ANY (ARRAY[{first}, NULL, {absent}, {last}])") == 2
    check_rows_are_found(db, "k")


@pytest.mark.parametrize("kind", ["smallint", "integer", "bigint"])
def test_integers_of_every_width_find_one_another(db: Session, kind: str) -> None:
    db.run(f"CREATE TABLE t AS SELECT n::{kind} AS k FROM generate_series(-3000, 3000) n; {INDEX}")
    for other in ["smallint", "integer", "bigint"]:
        assert check(db, f"k = (-7)::{other}") == 1
        assert check(db, f"k = ANY ('{{-3000, 3000, 3001}}'::{other}[])") == 2
    assert check(db, f"k = {2**32 + 5}") == check(db, f"k = {2**16 + 5}") == 0


@pytest.mark.parametrize(("kind", "other"), [("date", "timestamp"), ("timestamp", "date")])
def test_a_date_equals_its_midnight(db: Session, kind: str, other: str) -> None:
    days = ["infinity", "-infinity", "4713-01-01 BC", "294276-12-31", "1970-01-01", "2000-01-01"]
    db.run(f"CREATE TABLE t AS SELECT unnest('{{{','.join(days)}}}'::{kind}[]) AS k; {INDEX}")
    assert all(check(db, f"k = {other} '{day}'") == 1 for day in days)
    assert check(db, "k = timestamp '2000-01-01 00:00:01'") == check(db, "k = date '5874897-12-31'") == 0


def test_a_comparison_that_depends_on_the_time_zone_does_not_use_the_index(db: Session) -> None:
    create(db, "date")
    db.run(f"{BY_INDEX}; SET timezone = 'Asia/Tokyo'")
    sql = "SELECT count(*) FROM t WHERE k = timestamptz '1990-01-01 15:00Z'"
    assert db.one(sql) == 1 and db.plan(sql)[-1]["Node Type"] == "Seq Scan"


@pytest.mark.parametrize("kind", ["text", "varchar", "char(6)"])
def test_trailing_spaces_count_as_the_operator_says(db: Session, kind: str) -> None:
    db.run(f'CREATE TABLE t AS SELECT unnest(\'{{"a  ", b, " "}}\'::{kind}[]) AS k; {INDEX}')
    for key in ["a", "a  ", "b ", ""]:
        assert check(db, f"k = '{key}'") == check(db, f"k::bpchar = '{key}'::bpchar") == 1
    assert check(db, "k = ' a'") == 0


@pytest.mark.parametrize("storage", ["EXTENDED", "EXTERNAL"])
def test_toasted_values_are_found(db: Session, storage: str) -> None:
    db.run(f"CREATE TABLE t (k text); ALTER TABLE t ALTER k SET STORAGE {storage}")
    insert = "INSERT INTO t SELECT repeat(md5(n::text), n * 200) FROM generate_series({}, {}) n"
    db.run(f"{insert.format(1, 20)}; {INDEX}; {insert.format(21, 40)}")
    db.run("SELECT brin_summarize_new_values('i')")
    check_rows_are_found(db, "k")
    assert check(db, "k = repeat(md5('2'), 400)") == check(db, "k = repeat(md5('39'), 7800)") == 1
    assert check(db, "k = repeat(md5('2'), 401)") == 0


@pytest.mark.parametrize("is_built_first", [False, True])
def test_nulls_are_tracked(db: Session, is_built_first: bool) -> None:
    db.run("CREATE TABLE t (k integer, filler char(1900)); ALTER TABLE t ALTER filler SET STORAGE PLAIN")
    db.run("INSERT INTO t SELECT 0, '' FROM generate_series(1, 16)")
    if is_built_first:
        db.run("DELETE FROM t WHERE ctid < '(3,4)'")
        db.run("VACUUM t")
        db.run(INDEX)
    else:
        db.run("TRUNCATE t")
    # Four rows a page: only nulls, nulls first, nulls last, and none.
    keys = "NULL, NULL, NULL, NULL, NULL, NULL, 1, 2, 3, 4, NULL, NULL, 5, 6, 7"
    db.run(f"INSERT INTO t SELECT unnest(ARRAY[{keys}]), ''")
    if not is_built_first:
        db.run(INDEX)
    assert pages(db) == 4
    assert check(db, "k IS NULL") == check(db, "k IS NOT NULL") == 3
    assert check(db, "k = 1") == 1 and check(db, "k = (SELECT NULL::integer)") == 0
    with db.connection.transaction():
        db.run("SELECT pg_current_xact_id()")
        assert check(db, "k IS NULL") == 4 and check(db, "k = ANY ('{1, NULL}')") == 1


def test_joins_expressions_and_partitions_use_the_index(db: Session) -> None:
    db.run("CREATE TABLE t (k integer, name text) PARTITION BY RANGE (k)")
    db.run("CREATE INDEX ON t USING brin (k skipstone_bloom_ops, lower(name) skipstone_bloom_ops)")
    db.run("CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (250); CREATE TABLE high PARTITION OF t DEFAULT")
    db.run("INSERT INTO t SELECT n, 'Name ' || n FROM generate_series(1, 500) n")
    assert check(db, "lower(name) = 'name 7'") > 0 == check(db, "lower(name) = 'Name 7'")
    db.run("SET enable_hashjoin = off; SET enable_mergejoin = off")
    assert check(db, "k = wanted", "t, unnest('{3, NULL, 499, 501}'::bigint[]) wanted") > 0


def test_the_planner_picks_the_index_for_rare_keys_from_a_sessions_first_query(server: Server, db: Session) -> None:
    db.run("CREATE TABLE t AS SELECT md5(n::text)::uuid AS k, n % 5 AS common FROM generate_series(1, 100000) n")
    db.run("CREATE INDEX ON t USING brin (k skipstone_bloom_ops) WITH (pages_per_range = 32)")
    db.run("CREATE INDEX ON t USING brin (common skipstone_bloom_ops); ANALYZE t")
    fresh = server.connect()
    assert fresh.heap_blocks("SELECT * FROM t WHERE k = md5('7')::uuid") < pages(db) / 4
    assert fresh.heap_blocks("SELECT * FROM t WHERE k IN (md5('7')::uuid, md5('8')::uuid)") < pages(db) / 4
    assert fresh.plan("SELECT * FROM t WHERE common = 3")[-1]["Node Type"] == "Seq Scan"


@pytest.mark.parametrize("kind", ["numeric", "double precision", "integer[]", "oid"])
def test_other_types_are_refused(db: Session, kind: str) -> None:
    db.run(f"CREATE TABLE t (k {kind})")
    with pytest.raises(errors.DatatypeMismatch, match="does not accept data type " + kind.rstrip("[]")):
        db.run(INDEX)


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE INDEX ON t USING brin (k COLLATE loose skipstone_bloom_ops)",
        "ALTER TABLE t ALTER k TYPE text COLLATE loose",
    ],
)
def test_a_nondeterministic_collation_is_refused_even_on_an_empty_table(db: Session, statement: str) -> None:
    db.run(f"{IGNORING_CASE}; CREATE TABLE t (k text); {INDEX}")
    with pytest.raises(errors.FeatureNotSupported, match='nondeterministic collation "loose"'):
        db.run(statement)


def test_the_check_is_not_in_the_way_of_other_statements(db: Session) -> None:
    db.run(f"{IGNORING_CASE}; CREATE TABLE t (k text COLLATE loose)")
    with pytest.raises(errors.FeatureNotSupported):
        db.run("CREATE INDEX CONCURRENTLY ON t USING brin (k skipstone_bloom_ops)")
    db.run("ALTER TABLE t ADD COLUMN n int")
    db.run("REVOKE SELECT ON pg_collation, pg_opclass FROM PUBLIC; CREATE ROLE restricted; SET ROLE restricted")
    db.run("CREATE TEMPORARY TABLE own (n int); CREATE INDEX ON own (n)")
    assert db.one("SELECT count(*) FROM pg_index WHERE indrelid = 'own'::regclass") == 1


def test_a_nondeterministic_collation_that_gets_past_the_check_skips_nothing(db: Session) -> None:
    db.run("ALTER EVENT TRIGGER skipstone_check_collations DISABLE")
    db.run(f"{IGNORING_CASE}; CREATE TABLE t (k text COLLATE loose); {INDEX}; INSERT INTO t VALUES ('Key')")
    assert check(db, "k = 'kEY'") == 1 and [summary.form for summary in summaries(db)] == ["none"]
