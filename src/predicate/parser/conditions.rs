//! SQL's conditions as predicates.

use sqlparser::ast::{BinaryOperator, Expr, FunctionArg, FunctionArgExpr, FunctionArguments, InTarget, UnaryOperator};

use super::constants::{literal, parameter};
use super::{Parameter, Parameters};
use crate::Result;
use crate::predicate::number::floor;
use crate::predicate::{Comparison, Literal, Part, Pattern, Predicate, Test};

pub(super) fn convert(condition: Expr, parameters: &Parameters) -> Result<Predicate> {
    match condition {
        Expr::Nested(inner) => convert(*inner, parameters),
        Expr::BinaryOp { left, op: op @ (BinaryOperator::And | BinaryOperator::Or), right } => {
            combine(*left, op, *right, parameters)
        }
        Expr::UnaryOp { op: UnaryOperator::Not, expr } => Ok(!convert(*expr, parameters)?),
        _ => {
            let mut operands = Operands { columns: Vec::new(), parameters };
            let understood = operands.test(&condition)?;
            Ok(understood
                .unwrap_or_else(|| Predicate::Unknown { text: condition.to_string(), columns: operands.columns }))
        }
    }
}

/// Reads a test's operands, and notes the columns among them, so that a misspelt name or a value in double quotes can
/// be reported even if the test is not understood.
struct Operands<'a> {
    columns: Vec<String>,
    parameters: &'a Parameters,
}

impl Operands<'_> {
    fn column(&mut self, operand: &Expr) -> Option<String> {
        column(operand).inspect(|name| self.columns.push(name.clone()))
    }

    fn value(&mut self, operand: &Expr) -> Result<Option<Literal>> {
        self.column(operand);
        literal(operand, self.parameters)
    }

    fn text(&mut self, operand: &Expr) -> Result<Option<String>> {
        Ok(if let Some(Literal::Text(text)) = self.value(operand)? { Some(text) } else { None })
    }

    fn test(&mut self, condition: &Expr) -> Result<Option<Predicate>> {
        let (understood, is_negated) = match condition {
            Expr::BinaryOp { left, op, right } => (self.comparison(left, comparison(op), right)?, false),
            Expr::IsDistinctFrom(left, right) => (self.comparison(left, Some(Comparison::Distinct), right)?, false),
            Expr::IsNotDistinctFrom(left, right) => {
                (self.comparison(left, Some(Comparison::NotDistinct), right)?, false)
            }
            Expr::IsNull(subject) | Expr::IsNotNull(subject) => (
                self.column(subject).map(|name| Predicate::test(name, Test::IsNull)),
                matches!(condition, Expr::IsNotNull(_)),
            ),
            Expr::IsTrue(subject) | Expr::IsNotTrue(subject) | Expr::IsFalse(subject) | Expr::IsNotFalse(subject) => {
                let flag = Literal::Boolean(matches!(condition, Expr::IsTrue(_) | Expr::IsNotTrue(_)));
                let test = self.column(subject).map(|name| Predicate::compare(name, Comparison::NotDistinct, flag));
                (test, matches!(condition, Expr::IsNotTrue(_) | Expr::IsNotFalse(_)))
            }
            Expr::In { expr, target: InTarget::List(list), negated, .. } => {
                let name = self.column(expr);
                let values =
                    match list.first().filter(|_| list.len() == 1).and_then(|only| parameter(only, self.parameters)) {
                        Some(Parameter::List(values)) => Some(values.clone()),
                        _ => list.iter().map(|value| self.value(value)).collect::<Result<_>>()?,
                    };
                (name.zip(values).map(|(name, values)| Predicate::test(name, Test::In(values))), *negated)
            }
            Expr::Between { expr, negated, low, high } => {
                let parts = self.column(expr).zip(self.value(low)?).zip(self.value(high)?);
                (parts.map(|((name, low), high)| Predicate::between(&name, low, high)), *negated)
            }
            Expr::Like { negated, any: false, expr, pattern, escape_char } => {
                (self.like(expr, pattern, escape_char.as_deref())?, *negated)
            }
            _ => (self.other(condition)?, false),
        };
        Ok(understood.map(|test| if is_negated { !test } else { test }))
    }

    fn comparison(&mut self, left: &Expr, comparison: Option<Comparison>, right: &Expr) -> Result<Option<Predicate>> {
        let (names, values) = (
            [self.column(left), self.column(right)],
            [literal(left, self.parameters)?, literal(right, self.parameters)?],
        );
        Ok(match (names, comparison, values) {
            ([Some(name), _], Some(comparison), [_, Some(value)]) => Some(Predicate::compare(name, comparison, value)),
            ([_, Some(name)], Some(comparison), [Some(value), _]) => {
                Some(Predicate::compare(name, comparison.mirrored(), value))
            }
            // Generated queries start with 1 = 1, or 1 = 0.
            (_, Some(Comparison::Equal), [Some(Literal::Number(a)), Some(Literal::Number(b))]) => {
                match (floor(&a, 0), floor(&b, 0)) {
                    (Some((a, false)), Some((b, false))) => Some(constant(a == b)),
                    _ => None,
                }
            }
            _ => None,
        })
    }

    fn like(&mut self, subject: &Expr, pattern: &Expr, escape: Option<&Expr>) -> Result<Option<Predicate>> {
        let Some((name, pattern)) = self.column(subject).zip(self.text(pattern)?) else { return Ok(None) };
        let escape = match escape.map(|escape| self.text(escape)).transpose()? {
            None => None,
            Some(Some(text)) if text.chars().count() == 1 => text.chars().next(),
            Some(_) => return Ok(None),
        };
        Ok(Some(Predicate::test(name, Test::Like(Pattern::like(&pattern, escape)?))))
    }

    /// A constant, a boolean column, or a function.
    fn other(&mut self, condition: &Expr) -> Result<Option<Predicate>> {
        if let Some(Literal::Boolean(flag)) = literal(condition, self.parameters)? {
            return Ok(Some(constant(flag)));
        }
        let Some((function, arguments)) = call(condition) else {
            return Ok(self.column(condition).map(|name| Predicate::equals(name, Literal::Boolean(true))));
        };
        let (name, test) = match (function.as_str(), &arguments[..]) {
            ("starts_with", [subject, prefix]) => (
                self.column(subject),
                self.text(prefix)?.map(|prefix| Test::Like(Pattern::starting_with(prefix.as_bytes()))),
            ),
            ("list_contains" | "list_has" | "array_contains" | "array_has", [list, value]) => {
                let inner = call(list);
                let (part, subject) =
                    match inner.as_ref().map(|(function, arguments)| (function.as_str(), &arguments[..])) {
                        Some(("map_keys", [map])) => (Part::Keys, map),
                        Some(("map_values", [map])) => (Part::Values, map),
                        _ => (Part::Items, list),
                    };
                (self.column(subject), self.value(value)?.map(|value| Test::Contains(part, value)))
            }
            _ => return Ok(None),
        };
        Ok(name.zip(test).map(|(name, test)| Predicate::test(name, test)))
    }
}

fn constant(flag: bool) -> Predicate {
    if flag { Predicate::And(Vec::new()) } else { Predicate::Or(Vec::new()) }
}

fn comparison(operator: &BinaryOperator) -> Option<Comparison> {
    Some(match operator {
        BinaryOperator::Eq => Comparison::Equal,
        BinaryOperator::NotEq => Comparison::NotEqual,
        BinaryOperator::Lt => Comparison::Less,
        BinaryOperator::LtEq => Comparison::LessOrEqual,
        BinaryOperator::Gt => Comparison::Greater,
        BinaryOperator::GtEq => Comparison::GreaterOrEqual,
        _ => return None,
    })
}

/// The name, in lower case, and the arguments of a plain call.
fn call(expression: &Expr) -> Option<(String, Vec<&Expr>)> {
    let Expr::Function(call) = expression else { return None };
    let FunctionArguments::List(list) = &call.args else { return None };
    let arguments = list.args.iter().map(|argument| match argument {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(operand)) => Some(operand),
        _ => None,
    });
    let is_plain = call.filter.is_none() && call.over.is_none() && list.clauses.is_empty();
    Some((call.name.to_string().to_lowercase(), arguments.collect::<Option<_>>().filter(|_| is_plain)?))
}

/// A chain of one operator leans left and may be thousands long, so it is taken apart in a loop.
fn combine(mut rest: Expr, operator: BinaryOperator, last: Expr, parameters: &Parameters) -> Result<Predicate> {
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
    let parts = parts.into_iter().rev().map(|part| convert(part, parameters)).collect::<Result<_>>()?;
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
