//! A predicate's text and parameters.

use std::collections::BTreeMap;

use arrow_schema::DataType;
use pyo3::prelude::*;
use skipstone::keys::{Keys, Scalar};
use skipstone::predicate::{ColumnType, Literal, Parameter, Parameters, Predicate};

use crate::convert::Array;

/// Each parameter is its values, in any number of arrays, and whether it is a list.
#[derive(FromPyObject)]
pub struct Condition(String, BTreeMap<String, (Vec<Values>, bool)>);

/// An array, and whether its bytes are UUIDs.
#[derive(FromPyObject)]
struct Values(Array, bool);

impl Condition {
    pub fn parse(self) -> skipstone::Result<Predicate> {
        let parameter = |(name, (arrays, is_list)): (String, (Vec<Values>, bool))| {
            let mut values = arrays.iter().map(Values::literals).collect::<skipstone::Result<Vec<_>>>()?.concat();
            Ok((
                name,
                if is_list { Parameter::List(values) } else { Parameter::One(values.pop().unwrap_or(Literal::Null)) },
            ))
        };
        Predicate::parse_with(&self.0, &self.1.into_iter().map(parameter).collect::<skipstone::Result<Parameters>>()?)
    }
}

impl Values {
    fn literals(&self) -> skipstone::Result<Vec<Literal>> {
        let Self(Array(array), is_uuid) = self;
        let value_type = match array.data_type() {
            DataType::Null => return Ok(vec![Literal::Null; array.len()]),
            DataType::Dictionary(_, values) => values,
            plain => plain,
        };
        let keys = Keys::from_arrow(array)?;
        if *value_type == DataType::Boolean {
            let flag = |key: Scalar| Literal::Boolean(key != Scalar::Integer(0.into()));
            return (0..keys.len()).map(|row| Ok(keys.get(row)?.map_or(Literal::Null, flag))).collect();
        }
        // Text is then read as if it had been written in quotes, so it may be a date or a number.
        let literals =
            Literal::of_keys(&keys, if value_type.is_string() { ColumnType::Opaque } else { ColumnType::Binary })?;
        let as_uuid = |literal| match literal {
            Literal::Bytes(bytes) if *is_uuid => bytes.try_into().map_or_else(Literal::Bytes, Literal::Uuid),
            other => other,
        };
        Ok(literals.into_iter().map(as_uuid).collect())
    }
}
