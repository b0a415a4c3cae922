"""The condition that Spark has bound and optimised, as our predicate. Whatever has no exact equivalent is unknown.

Spark's own reading is taken, and not the text, because the two dialects differ on quotes, escapes, casts and zones.
"""

import decimal
import re
from collections.abc import Iterator
from typing import Any, TypeAlias

import pyarrow as pa

UNKNOWN = "unknown()"

# A column's name in SQL, a constant, a list of them, or None for what is not understood.
Operand: TypeAlias = str | pa.Scalar | pa.Array | None

COMPARISONS = {
    "EqualTo": "=",
    "EqualNullSafe": "IS NOT DISTINCT FROM",
    "LessThan": "<",
    "LessThanOrEqual": "<=",
    "GreaterThan": ">",
    "GreaterThanOrEqual": ">=",
}

# The types whose stored values Spark takes as they are, for each of its own. It pays no heed to a timestamp's zone.
INTEGERS = [pa.int64()]
MOMENTS = [pa.timestamp("us"), pa.timestamp("us", "UTC")]
TYPES = {
    **dict.fromkeys(["tinyint", "smallint", "int", "bigint"], INTEGERS),
    **dict.fromkeys(["timestamp", "timestamp_ntz"], MOMENTS),
    "boolean": [pa.bool_()],
    "float": [pa.float32()],
    "double": [pa.float64()],
    "string": [pa.string()],
    "binary": [pa.binary()],
    "date": [pa.date32()],
}

# Spark shifts earlier days and moments from files that were written in another calendar. This is 1901-01-01.
FIRST_DAY = -25_202


def kind(node: Any) -> str:
    return str(node.getClass().getSimpleName())


def items(collection: Any) -> Iterator[Any]:
    iterator = collection.iterator()
    while iterator.hasNext():
        yield iterator.next()


def arrow_types(data_type: Any) -> list[pa.DataType]:
    name = data_type.catalogString()
    digits = re.fullmatch(r"decimal\(\d+,(\d+)\)", name)
    return [pa.decimal128(38, int(digits[1]))] if digits else TYPES.get(name, [])


def values_in(members: Any, data_type: Any) -> list[Any]:
    """Each call to Java takes a round trip, so a set comes as one text wherever that loses nothing."""
    types = arrow_types(data_type)
    is_text = types == [pa.string()]
    if (is_text or types in (INTEGERS, MOMENTS, [pa.date32()])) and not members.contains(None):
        whole = members.mkString("\0")
        texts = whole.split("\0")
        if len(texts) == members.size() and "\N{REPLACEMENT CHARACTER}" not in whole:
            return [text.encode() if is_text else int(text) for text in texts]
    return list(items(members))


def constants(data_type: Any, values: list[Any]) -> pa.Array | None:
    """Some of Spark's internal values."""
    types = arrow_types(data_type)
    if not types or any(value is None for value in values):
        return None
    [value_type, *_] = types
    if pa.types.is_temporal(value_type):
        if min(values, default=0) < FIRST_DAY * (1 if value_type == pa.date32() else 86_400_000_000):
            return None
    elif value_type == pa.string():
        # Spark's strings need not be valid UTF-8.
        values = [each if isinstance(each, bytes) else bytes(each.getBytes()) for each in values]
        value_type = pa.binary()
    elif pa.types.is_decimal(value_type):
        values = [decimal.Decimal(value.toString()) for value in values]
    return pa.array(values, value_type)


class Translator:
    def __init__(self, partition_keys: list[str], has_plain_moments: bool) -> None:
        self.parameters: list[pa.Scalar | pa.Array] = []
        self.fields: list[pa.Field] = []
        self._partition_keys = {key.lower() for key in partition_keys}
        self._has_plain_moments = has_plain_moments

    def translate(self, node: Any) -> str:
        name = kind(node)
        if name in ("And", "Or"):
            return f"({self.translate(node.left())} {name} {self.translate(node.right())})"
        if name == "Not":
            return f"(NOT {self.translate(node.child())})"
        if name in COMPARISONS:
            sides = [self._operand(side) for side in (node.left(), node.right())]
            return self._test(f"{{}} {COMPARISONS[name]} {{}}", *sides)
        if name in ("IsNull", "IsNotNull"):
            return self._test("{} IS NULL" if name == "IsNull" else "{} IS NOT NULL", self._column(node.child()))
        if name == "In":
            literals = list(items(node.list()))
            values = (
                [each.value() for each in literals] if all(kind(each) == "Literal" for each in literals) else [None]
            )
            return self._test("{} IN {}", self._column(node.value()), constants(node.value().dataType(), values))
        if name == "InSet":
            data_type = node.child().dataType()
            members = constants(data_type, values_in(node.hset(), data_type))
            return self._test("{} IN {}", self._column(node.child()), members)
        if name == "StartsWith" and node.left().dataType().catalogString() == "string":
            prefix = self._operand(node.right())
            text = pa.scalar(prefix.as_py().decode()) if isinstance(prefix, pa.Scalar) else None
            return self._test("starts_with({}, {})", self._column(node.left()), text)
        if name == "ArrayContains":
            column = self._column(node.left(), node.left().dataType().elementType())
            return self._test("list_contains({}, {})", column, self._operand(node.right()))
        return self._test("{}", self._column(node))

    def _test(self, form: str, *operands: Operand) -> str:
        if any(operand is None for operand in operands):
            return UNKNOWN
        return (
            "(" + form.format(*(each if isinstance(each, str) else self._placeholder(each) for each in operands)) + ")"
        )

    def _placeholder(self, value: pa.Scalar | pa.Array) -> str:
        self.parameters.append(value)
        return f"${len(self.parameters)}"

    def _operand(self, node: Any) -> Operand:
        if kind(node) != "Literal":
            return self._column(node)
        values = constants(node.dataType(), [node.value()])
        return None if values is None else values[0]

    def _column(self, node: Any, item_type: Any = None) -> str | None:
        """Its name in SQL. Its type, or that of its items, is then noted."""
        types, path = arrow_types(item_type or node.dataType()), []
        while kind(node) == "GetStructField":
            path.append(node.childSchema().fieldNames()[node.ordinal()])
            node = node.child()
        if kind(node) != "AttributeReference" or node.name().lower() in self._partition_keys:
            return None
        path = [node.name(), *reversed(path)]
        # Columns such as _metadata are Spark's own, and dots and brackets are how the library writes a way down.
        if not types or node.metadata().contains("__metadata_col") or re.search(r"[.\[\0]", "".join(path)):
            return None
        if types is MOMENTS and not self._has_plain_moments:
            return None
        self.fields += [pa.field(".".join(path) + ("[]" if item_type else ""), each) for each in types]
        return ".".join('"' + part.replace('"', '""') + '"' for part in path)
