//! Predicates from SQL text.

use std::mem::take;

use sqlparser::ast::{self, BinaryOperator, DataType, Expr, FunctionArguments, InTarget, UnaryOperator};
use sqlparser::dialect::GenericDialect;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, Tokenizer};

use super::binary::parse_uuid;
use super::moment::{NANOS_A_DAY, parse_time, parse_timestamp};
use super::{Literal, Predicate};
use crate::error::{ensure, fail};
use crate::{Error, Result};

/// Names, values and operators in a row, where a list counts as its longest item. Each can add a level to a tree that
/// is freed by recursion.
const MAX_CHAIN: usize = 10_000;
/// Levels of parentheses and operators within one another.
const MAX_NESTING: usize = 200;

impl Predicate {
    /// Reads a SQL condition. `=`, IN, AND and OR can skip zones, and anything else becomes [`Predicate::Unknown`].
    pub fn parse(text: &str) -> Result<Self> {
        let unreadable = |cause: &dyn std::fmt::Display| {
            let curly = text.contains(['‘', '’', '“', '”']);
            let advice = if curly { "; SQL needs straight quotes, not curly ones" } else { "" };
            Error::Invalid(format!("cannot read the predicate: {cause}{advice}"))
        };
        let tokens =
            Tokenizer::new(&GenericDialect, text).tokenize_with_location().map_err(|error| unreadable(&error))?;
        let is_short = longest_chain(tokens.iter().map(|token| &token.token)) <= MAX_CHAIN;
        ensure!(
            is_short,
            Invalid,
            "the predicate has over {MAX_CHAIN} names, values and operators: use IN for a long list"
        );

        let mut parser =
            Parser::new(&GenericDialect).with_recursion_limit(MAX_NESTING).with_tokens_with_locations(tokens);
        let parsed = parser.parse_expr().and_then(|condition| {
            let _ = parser.consume_token(&Token::SemiColon);
            parser.expect_token(&Token::EOF).map(|_| condition)
        });
        match parsed {
            Ok(condition) => convert(condition),
            Err(ParserError::RecursionLimitExceeded) => {
                fail!(Invalid, "the predicate nests deeper than {MAX_NESTING} levels")
            }
            Err(ParserError::ParserError(cause) | ParserError::TokenizerError(cause)) => Err(unreadable(&cause)),
        }
    }
}

fn longest_chain<'a>(tokens: impl Iterator<Item = &'a Token>) -> usize {
    // For the open parenthesis and those around it: the longest item so far, and the current one.
    let (mut longest, mut current, mut outer) = (0, 0, Vec::new());
    for token in tokens {
        match token {
            Token::Whitespace(_) => {}
            Token::Comma => (longest, current) = (current.max(longest), 0),
            Token::LParen | Token::LBracket | Token::LBrace => outer.push((take(&mut longest), take(&mut current))),
            Token::RParen | Token::RBracket | Token::RBrace => {
                let (outer_longest, outer_current) = outer.pop().unwrap_or_default();
                (longest, current) = (outer_longest, outer_current + current.max(longest) + 1);
            }
            _ => current += 1,
        }
    }
    outer.into_iter().chain([(longest, current)]).map(|(longest, current)| current.max(longest)).sum()
}

fn convert(condition: Expr) -> Result<Predicate> {
    let comparison = match &condition {
        Expr::Nested(_) | Expr::BinaryOp { op: BinaryOperator::And | BinaryOperator::Or, .. } => {
            return combine(condition);
        }
        Expr::BinaryOp { left, op: BinaryOperator::Eq, right } if column(left).is_none() => {
            Some((right, std::slice::from_ref(&**left)))
        }
        Expr::BinaryOp { left, op: BinaryOperator::Eq, right } => Some((left, std::slice::from_ref(&**right))),
        Expr::In { expr, target: InTarget::List(list), negated: false, .. } => Some((expr, &list[..])),
        _ => None,
    };
    let subject = match &condition {
        Expr::BinaryOp { left: subject, .. }
        | Expr::IsNull(subject)
        | Expr::IsNotNull(subject)
        | Expr::Between { expr: subject, .. }
        | Expr::Like { expr: subject, .. }
        | Expr::In { expr: subject, .. } => subject,
        other => other,
    };
    let mut columns: Vec<String> = column(subject).into_iter().collect();
    if let Some((name, operands)) = comparison.and_then(|(subject, operands)| Some((column(subject)?, operands))) {
        if let Some(values) = operands.iter().map(literal).collect::<Result<_>>()? {
            return Ok(Predicate::In { column: name, values });
        }
        columns = std::iter::once(name).chain(operands.iter().filter_map(column)).collect();
    }
    Ok(Predicate::Unknown { text: condition.to_string(), columns })
}

/// A chain of one operator leans left and may be thousands long, so it is taken apart in a loop.
fn combine(condition: Expr) -> Result<Predicate> {
    let (mut rest, last, operator) = match condition {
        Expr::BinaryOp { left, op, right } => (*left, *right, op),
        Expr::Nested(inner) => return convert(*inner),
        other => return convert(other),
    };
    let mut parts = vec![last];
    loop {
        match rest {
            Expr::BinaryOp { left, op, right } if op == operator => {
                parts.push(*right);
                rest = *left;
            }
            first => break parts.push(first),
        }
    }
    let parts = parts.into_iter().rev().map(convert).collect::<Result<_>>()?;
    Ok(if operator == BinaryOperator::And { Predicate::And(parts) } else { Predicate::Or(parts) })
}

fn column(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Identifier(name) => Some(name.value.clone()),
        Expr::CompoundIdentifier(path) => {
            Some(path.iter().map(|name| name.value.as_str()).collect::<Vec<_>>().join("."))
        }
        Expr::Nested(inner) => column(inner),
        // SQL has a function USER that takes no parentheses, but a column of that name comes first.
        Expr::Function(call)
            if call.args == FunctionArguments::None && call.name.to_string().eq_ignore_ascii_case("user") =>
        {
            Some(call.name.to_string())
        }
        _ => None,
    }
}

/// The expression's value, if it is a constant that is understood.
fn literal(expression: &Expr) -> Result<Option<Literal>> {
    Ok(match expression {
        Expr::Nested(inner) => literal(inner)?,
        Expr::Value(value) => plain(&value.value)?,
        Expr::UnaryOp { op: sign @ (UnaryOperator::Minus | UnaryOperator::Plus), expr } => match literal(expr)? {
            Some(Literal::Number(digits)) if !digits.starts_with(['-', '+']) => {
                Some(Literal::Number(format!("{sign}{digits}")))
            }
            _ => None,
        },
        Expr::TypedString(typed) => with_type(plain(&typed.value.value)?, &typed.data_type)?,
        Expr::Cast { expr, data_type, format: None, .. } => with_type(literal(expr)?, data_type)?,
        _ => None,
    })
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
        (DataType::Uuid, _) => (
            parse_uuid(&text).and_then(|bytes| bytes.try_into().ok()).map(Literal::Uuid),
            "0e984725-c51c-4bf4-9960-e1c80e27aba0",
        ),
        _ => return Ok(None),
    };
    ensure!(parsed.is_some(), Invalid, "{} is not a {data_type}: write it as in '{example}'", Literal::Text(text));
    Ok(parsed)
}
