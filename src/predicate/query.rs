//! A predicate made ready to ask of many zones: NOT is pushed down to the tests, and each test's literals are fitted
//! once to each type that they meet.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::{ColumnType, Comparison, Fitted, Literal, Predicate, Test, ZoneSet, limits};
use crate::Result;

pub(crate) struct Query {
    root: Node,
    pub conditions: Vec<Condition>,
    /// The text, and the columns, of each part that is not understood.
    pub unknowns: Vec<(String, Vec<String>)>,
}

enum Node {
    Condition(usize),
    All(Vec<Node>),
    Any(Vec<Node>),
    Unknown,
}

/// A test of one column, and the answer that a row has to give. A null answer is neither.
pub(crate) struct Condition {
    /// Its place among the query's conditions.
    pub number: usize,
    /// For [`Test::Contains`], with the part's suffix.
    pub column: String,
    /// A comparison here is one of the four that order.
    pub test: Test,
    pub wanted: bool,
    fitted: Mutex<HashMap<ColumnType, Arc<Fitted>>>,
}

impl Condition {
    /// Fails if a literal cannot be compared with the type.
    pub fn fitted(&self, column_type: ColumnType) -> Result<Arc<Fitted>> {
        let mut known = self.fitted.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(fitted) = known.get(&column_type) {
            return Ok(fitted.clone());
        }
        let fitted = Arc::new(Fitted::new(self, column_type)?);
        known.insert(column_type, fitted.clone());
        Ok(fitted)
    }

    /// Whether a null gives the wanted answer.
    pub fn is_met_by_null(&self) -> bool {
        self.test == Test::IsNull && self.wanted
    }

    /// The values of which a matching row holds one, if the condition is of that kind.
    #[cfg(feature = "parquet")]
    pub fn sought(&self) -> Option<&[Literal]> {
        match &self.test {
            Test::In(values) if self.wanted => Some(values),
            Test::Contains(_, value) if self.wanted => Some(std::slice::from_ref(value)),
            _ => None,
        }
    }
}

impl Query {
    pub fn new(predicate: &Predicate) -> Result<Self> {
        limits::check(predicate)?;
        let mut query = Self { root: Node::Unknown, conditions: Vec::new(), unknowns: Vec::new() };
        query.root = query.node(predicate, true);
        Ok(query)
    }

    fn node(&mut self, predicate: &Predicate, wanted: bool) -> Node {
        match predicate {
            Predicate::Not(inner) => self.node(inner, !wanted),
            Predicate::And(parts) | Predicate::Or(parts) => {
                let (is_any, mut nodes, mut lists) =
                    (matches!(predicate, Predicate::Or(_)) == wanted, Vec::new(), HashMap::new());
                for part in parts {
                    let node = self.node(part, wanted);
                    nodes.extend(self.unless_joined(node, is_any, &mut lists));
                }
                if is_any { Node::Any(nodes) } else { Node::All(nodes) }
            }
            Predicate::Unknown { text, columns } => {
                self.unknowns.push((text.clone(), columns.clone()));
                Node::Unknown
            }
            Predicate::Test { column, test } => self.test(column, test, wanted),
        }
    }

    /// `a = 1 OR a = 2` is one IN, and `a <> 1 AND a <> 2` one NOT IN, which cost the same however long they get. So the
    /// newest `node` joins the condition that `lists` has for its column, if it can.
    #[inline(never)]
    fn unless_joined(&mut self, node: Node, is_any: bool, lists: &mut HashMap<String, usize>) -> Option<Node> {
        let Node::Condition(number) = node else { return Some(node) };
        let [earlier @ .., Condition { column, test: Test::In(values), wanted, .. }] = &mut self.conditions[..] else {
            return Some(node);
        };
        let first = if *wanted == is_any { *lists.entry(column.clone()).or_insert(number) } else { number };
        let Some(Condition { test: Test::In(list), .. }) = earlier.get_mut(first) else { return Some(node) };
        list.append(values);
        self.conditions.pop();
        None
    }

    /// Out of line, so that the frames of the recursion stay small.
    #[inline(never)]
    fn test(&mut self, column: &str, test: &Test, wanted: bool) -> Node {
        match test {
            Test::Compare(comparison @ (Comparison::Equal | Comparison::NotEqual), value) => {
                self.condition(column, Test::In(vec![value.clone()]), wanted == (*comparison == Comparison::Equal))
            }
            Test::Compare(comparison @ (Comparison::Distinct | Comparison::NotDistinct), value) => {
                let is_same = wanted == (*comparison == Comparison::NotDistinct);
                match (value, is_same) {
                    (Literal::Null, _) => self.condition(column, Test::IsNull, is_same),
                    (_, true) => self.condition(column, Test::In(vec![value.clone()]), true),
                    (_, false) => Node::Any(vec![
                        self.condition(column, Test::In(vec![value.clone()]), false),
                        self.condition(column, Test::IsNull, true),
                    ]),
                }
            }
            Test::Contains(part, _) => self.condition(&format!("{column}{}", part.suffix()), test.clone(), wanted),
            _ => self.condition(column, test.clone(), wanted),
        }
    }

    fn condition(&mut self, column: &str, test: Test, wanted: bool) -> Node {
        let number = self.conditions.len();
        self.conditions.push(Condition { number, column: column.to_owned(), test, wanted, fitted: Mutex::default() });
        Node::Condition(number)
    }

    /// Those of `count` zones, or rows, that may satisfy the predicate, given those that may satisfy each condition.
    /// A condition that can no longer matter is not asked about.
    pub fn select(&self, count: usize, mut of: impl FnMut(&Condition) -> Result<ZoneSet>) -> Result<ZoneSet> {
        self.select_node(&self.root, count, &mut of)
    }

    fn select_node(
        &self,
        node: &Node,
        count: usize,
        of: &mut dyn FnMut(&Condition) -> Result<ZoneSet>,
    ) -> Result<ZoneSet> {
        match node {
            Node::Condition(number) => of(&self.conditions[*number]),
            Node::Unknown => Ok(ZoneSet::all(count)),
            Node::All(parts) => parts.iter().try_fold(ZoneSet::all(count), |kept, part| {
                Ok(if kept.is_empty() { kept } else { kept & &self.select_node(part, count, of)? })
            }),
            Node::Any(parts) => {
                parts.iter().try_fold(ZoneSet::none(count), |kept, part| Ok(kept | &self.select_node(part, count, of)?))
            }
        }
    }
}
