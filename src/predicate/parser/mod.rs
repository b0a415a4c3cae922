//! Predicates from SQL text.

mod conditions;
mod constants;
mod parameters;

use std::mem::take;

use sqlparser::dialect::GenericDialect;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, Tokenizer};

use self::conditions::convert;
pub use self::parameters::{Parameter, Parameters};
use super::{MAX_NESTING, Predicate};
use crate::error::{ensure, fail};
use crate::{Error, Result};

/// Names, values and operators in a row, where a list counts as its longest item. Each can add a level to a tree that
/// is freed by recursion.
const MAX_CHAIN: usize = 10_000;

impl Predicate {
    /// Reads a SQL condition. What no [`Test`](super::Test) stands for becomes [`Predicate::Unknown`].
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(text, None)
    }

    /// As [`parse`](Self::parse), with a value for each `?` and `$name`. `column IN ?` takes a list.
    pub fn parse_with(text: &str, parameters: &Parameters) -> Result<Self> {
        Self::read(text, Some(parameters))
    }

    fn read(text: &str, parameters: Option<&Parameters>) -> Result<Self> {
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

        let tokens = match parameters {
            Some(parameters) => parameters::name_placeholders(tokens, parameters)?,
            None => tokens,
        };
        let mut parser =
            Parser::new(&GenericDialect).with_recursion_limit(MAX_NESTING).with_tokens_with_locations(tokens);
        let parsed = parser.parse_expr().and_then(|condition| {
            let _ = parser.consume_token(&Token::SemiColon);
            parser.expect_token(&Token::EOF).map(|_| condition)
        });
        match parsed {
            Ok(condition) => convert(condition, parameters.unwrap_or(&Parameters::new())),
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
