\echo Use "CREATE EXTENSION skipstone" to load this file. \quit

-- Filters

CREATE FUNCTION skipstone_bloom_step(internal, anyelement) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION skipstone_bloom_step(internal, anyelement, double precision) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION skipstone_bloom_combine(internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION skipstone_bloom_serialize(internal) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION skipstone_bloom_deserialize(bytea, internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION skipstone_bloom_finish(internal) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE skipstone_bloom_agg(key anyelement) (
    STYPE = internal, SFUNC = skipstone_bloom_step, FINALFUNC = skipstone_bloom_finish, PARALLEL = SAFE,
    COMBINEFUNC = skipstone_bloom_combine, SERIALFUNC = skipstone_bloom_serialize,
    DESERIALFUNC = skipstone_bloom_deserialize
);
CREATE AGGREGATE skipstone_bloom_agg(key anyelement, false_rate double precision) (
    STYPE = internal, SFUNC = skipstone_bloom_step, FINALFUNC = skipstone_bloom_finish, PARALLEL = SAFE,
    COMBINEFUNC = skipstone_bloom_combine, SERIALFUNC = skipstone_bloom_serialize,
    DESERIALFUNC = skipstone_bloom_deserialize
);

-- The forms for text give a bare literal its type.
CREATE FUNCTION skipstone_bloom_may_contain(filter bytea, key anyelement) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION skipstone_bloom_may_contain(filter bytea, key text) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION skipstone_cuckoo_may_contain(filter bytea, key anyelement) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION skipstone_cuckoo_may_contain(filter bytea, key text) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

-- The BRIN class

-- As bytea, but BRIN does not try to compress it on every insert.
CREATE TYPE skipstone_summary;
CREATE FUNCTION skipstone_summary_in(cstring) RETURNS skipstone_summary
    AS 'byteain' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION skipstone_summary_out(skipstone_summary) RETURNS cstring
    AS 'byteaout' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE TYPE skipstone_summary (INPUT = skipstone_summary_in, OUTPUT = skipstone_summary_out, STORAGE = plain);

CREATE FUNCTION skipstone_brin_opcinfo(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c STRICT PARALLEL SAFE;
CREATE FUNCTION skipstone_brin_add_value(internal, internal, internal, internal) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c STRICT PARALLEL SAFE;
CREATE FUNCTION skipstone_brin_consistent(internal, internal, internal) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c STRICT PARALLEL SAFE;
CREATE FUNCTION skipstone_brin_union(internal, internal, internal) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c STRICT PARALLEL SAFE;
CREATE FUNCTION skipstone_brin_options(internal) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE;

-- A name belongs to one class, so one class serves every type. Comparisons that depend on the time zone are left out.
CREATE OPERATOR CLASS skipstone_bloom_ops FOR TYPE anyelement USING brin AS
    OPERATOR 1 = (smallint, smallint), OPERATOR 1 = (smallint, integer), OPERATOR 1 = (smallint, bigint),
    OPERATOR 1 = (integer, smallint), OPERATOR 1 = (integer, integer), OPERATOR 1 = (integer, bigint),
    OPERATOR 1 = (bigint, smallint), OPERATOR 1 = (bigint, integer), OPERATOR 1 = (bigint, bigint),
    OPERATOR 1 = (date, date), OPERATOR 1 = (date, timestamp),
    OPERATOR 1 = (timestamp, date), OPERATOR 1 = (timestamp, timestamp),
    OPERATOR 1 = (timestamptz, timestamptz),
    OPERATOR 1 = (uuid, uuid),
    OPERATOR 1 = (text, text),
    OPERATOR 1 = (bpchar, bpchar),
    OPERATOR 1 = (bytea, bytea),
    FUNCTION 1 skipstone_brin_opcinfo(internal),
    FUNCTION 2 skipstone_brin_add_value(internal, internal, internal, internal),
    FUNCTION 3 skipstone_brin_consistent(internal, internal, internal),
    FUNCTION 4 skipstone_brin_union(internal, internal, internal),
    FUNCTION 5 skipstone_brin_options(internal);

-- A class first sees its collation together with a row, and on an empty table that would be an INSERT's. This runs for
-- everyone's DDL, so it must not depend on their right to read the catalog.
CREATE FUNCTION skipstone_check_collations() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    refused record;
BEGIN
    SELECT i.indexrelid::regclass AS index, c.collname INTO refused
    FROM pg_event_trigger_ddl_commands() command
    JOIN pg_index i ON command.objid = i.indexrelid OR (command.objid = i.indrelid AND i.indisvalid)
    CROSS JOIN unnest(i.indclass::oid[], i.indcollation::oid[]) AS key (class_id, collation_id)
    JOIN pg_opclass o ON o.oid = key.class_id
    JOIN pg_collation c ON c.oid = key.collation_id
    WHERE command.classid = 'pg_class'::regclass AND o.opcname = 'skipstone_bloom_ops' AND NOT c.collisdeterministic;
    IF FOUND THEN
        RAISE feature_not_supported USING
            MESSAGE = format('skipstone_bloom_ops does not support the nondeterministic collation "%s" of index %s',
                             refused.collname, refused.index),
            HINT = 'Index an expression such as lower(column), under a deterministic collation.';
    END IF;
END
$$;

CREATE EVENT TRIGGER skipstone_check_collations ON ddl_command_end WHEN TAG IN ('CREATE INDEX', 'ALTER TABLE')
    EXECUTE FUNCTION skipstone_check_collations();
