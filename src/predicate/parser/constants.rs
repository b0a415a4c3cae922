//! SQL's constants.

use sqlparser::ast::{self, BinaryOperator, DataType, ExactNumberInfo, Expr, UnaryOperator};

use super::{Parameter, Parameters};
use crate::Result;
use crate::error::{ensure, fail};
use crate::predicate::Literal;
use crate::predicate::binary::parse_uuid;
use crate::predicate::moment::{NANOS_A_DAY, parse_time, parse_timestamp};

/// The expression's value, if it is a constant that is understood.
pub(super) fn literal(expression: &Expr, parameters: &Parameters) -> Result<Option<Literal>> {
    match parameter(expression, parameters) {
        Some(Parameter::One(value)) => return Ok(Some(value.clone())),
        Some(Parameter::List(_)) => fail!(Invalid, "parameter {expression} is a list, which only IN takes"),
        None => {}
    }
    Ok(match expression {
        Expr::Nested(inner) => literal(inner, parameters)?,
        Expr::Value(value) => plain(&value.value)?,
        Expr::UnaryOp { op: sign @ (UnaryOperator::Minus | UnaryOperator::Plus), expr } => {
            match literal(expr, parameters)? {
                Some(Literal::Number(digits)) if !digits.starts_with(['-', '+']) => {
                    Some(Literal::Number(format!("{sign}{digits}")))
                }
                _ => None,
            }
        }
        Expr::BinaryOp { .. } if is_bare_date(expression) => {
            fail!(Invalid, "{expression} is arithmetic: a date takes single quotes, as in '2026-01-31'")
        }
        Expr::TypedString(typed) => with_type(plain(&typed.value.value)?, &typed.data_type)?,
        Expr::Cast { expr, data_type, format: None, .. } => with_type(literal(expr, parameters)?, data_type)?,
        _ => None,
    })
}

pub(super) fn parameter<'a>(expression: &Expr, parameters: &'a Parameters) -> Option<&'a Parameter> {
    match expression {
        Expr::Value(ast::ValueWithSpan { value: ast::Value::Placeholder(name), .. }) => parameters.get(name),
        _ => None,
    }
}

/// What is left of a date when a shell has taken its quotes.
fn is_bare_date(expression: &Expr) -> bool {
    let Expr::BinaryOp { left, op: op @ (BinaryOperator::Minus | BinaryOperator::Divide), right } = expression else {
        return false;
    };
    let Expr::BinaryOp { left: first, op: first_op, right: second } = &**left else { return false };
    let digits = [first, second, right].map(|part| match &**part {
        Expr::Value(ast::ValueWithSpan { value: ast::Value::Number(digits, _), .. }) => digits.len(),
        _ => 0,
    });
    op == first_op && matches!(digits, [4, 1..=2, 1..=2] | [1..=2, 1..=2, 4])
}

fn plain(value: &ast::Value) -> Result<Option<Literal>> {
    Ok(Some(match value {
        ast::Value::Null => Literal::Null,
        ast::Value::Boolean(flag) => Literal::Boolean(*flag),
        ast::Value::Number(digits, _) => Literal::Number(digits.replace('_', "")),
        ast::Value::SingleQuotedString(text) => Literal::Text(text.clone()),
        ast::Value::HexStringLiteral(digits) => match Literal::from_hex(digits) {
            Some(bytes) => bytes,
            None => fail!(Invalid, "X{digits:?} is not pairs of hexadecimal digits"),
        },
        _ => return Ok(None),
    }))
}

/// Casts that could change the value, such as to fewer digits, are not understood.
fn with_type(value: Option<Literal>, data_type: &DataType) -> Result<Option<Literal>> {
    let Some(Literal::Text(text)) = value else { return Ok(None) };
    let (parsed, example) = match (data_type, parse_timestamp(&text)) {
        // Whether the zone counts depends on the engine.
        (DataType::Timestamp(None, _), Some([utc, written])) if utc != written => return Ok(None),
        (DataType::Timestamp(None, _), moments) => {
            (moments.map(|[utc, _]| Literal::Timestamp(utc)), "2026-01-31 14:30:00")
        }
        (DataType::Date, moments) => (
            moments.map(|[_, written]| written).filter(|at| at % NANOS_A_DAY == 0).map(Literal::Timestamp),
            "2026-01-31",
        ),
        (DataType::Time(None, ast::TimezoneInfo::None), _) => (parse_time(&text).map(Literal::Time), "14:30:00"),
        (
            DataType::Float(ExactNumberInfo::None) | DataType::Real | DataType::Double(_) | DataType::DoublePrecision,
            _,
        ) if text.parse::<f64>().is_ok_and(|float| !float.is_finite()) && !text.contains(char::is_numeric) => {
            return Ok(Some(Literal::Number(text)));
        }
        (DataType::Uuid, _) => (parse_uuid(&text).map(Literal::Uuid), "0e984725-c51c-4bf4-9960-e1c80e27aba0"),
        _ => return Ok(None),
    };
    ensure!(parsed.is_some(), Invalid, "{} is not a {data_type}: write it as in '{example}'", Literal::Text(text));
    Ok(parsed)
}
