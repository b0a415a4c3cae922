//! Predicates from SQL text.

mod conditions;
mod constants;
mod parameters;

use sqlparser::dialect::GenericDialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, Tokenizer};

use self::conditions::convert;
pub use self::parameters::{Parameter, Parameters};
use super::{MAX_NESTING, Predicate};
use crate::error::{ensure, fail};
use crate::{Error, Result};

/// The longest SQL text.
pub const MAX_TEXT_BYTES: usize = 16 << 20;
/// Names, values and operators in a row, where a list counts as its longest item.
const MAX_CHAIN: usize = 100_000;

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
            let advice = match text.split_whitespace().next() {
                Some(first) if first.eq_ignore_ascii_case("where") => "; leave out the word WHERE",
                _ if text.contains(['‘', '’', '“', '”']) => "; SQL needs straight quotes, not curly ones",
                _ => "",
            };
            Error::Invalid(format!("cannot read the predicate: {cause}{advice}"))
        };
        ensure!(
            text.len() <= MAX_TEXT_BYTES,
            Invalid,
            "the predicate is longer than {MAX_TEXT_BYTES} bytes: pass a long list as a parameter or a file of keys"
        );
        let tokens =
            Tokenizer::new(&GenericDialect, text).tokenize_with_location().map_err(|error| unreadable(&error))?;
        let chain = longest_chain(tokens.iter().map(|token| &token.token));
        ensure!(
            chain <= MAX_CHAIN,
            Invalid,
            "the predicate has over {MAX_CHAIN} names, values and operators: use IN for a long list"
        );

        let tokens = match parameters {
            Some(parameters) => parameters::name_placeholders(tokens, parameters)?,
            None => tokens,
        };
        let mut parser =
            Parser::new(&GenericDialect).with_recursion_limit(MAX_NESTING).with_tokens_with_locations(tokens);
        let stack = stack_for(chain);
        stacker::maybe_grow(stack, stack, || {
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
        })
    }
}

/// Each link of a chain can add a level to a tree that is read and freed by recursion, so the work moves to a stack of
/// its own if the caller's is too small. The sizes are generous, since what is not used is never backed by memory.
fn stack_for(chain: usize) -> usize {
    (256 << 10) + chain.min(MAX_NESTING) * (128 << 10) + chain * (2 << 10)
}

/// What is between a pair of brackets.
#[derive(Default)]
struct Group {
    /// Of the items so far, and of the current one.
    longest: usize,
    current: usize,
    /// Whether a comma may lie within a link, as in `::MAP<INT, INT>` and `UNION SELECT 1, 2`, and so ends no chain.
    has_inner_commas: bool,
}

impl Group {
    fn chain(&self) -> usize {
        self.longest.max(self.current)
    }
}

fn longest_chain<'a>(tokens: impl Iterator<Item = &'a Token>) -> usize {
    const SET_OPERATORS: [Keyword; 4] = [Keyword::UNION, Keyword::EXCEPT, Keyword::INTERSECT, Keyword::MINUS];

    let (mut group, mut outer) = (Group::default(), Vec::new());
    for token in tokens {
        group.has_inner_commas |=
            *token == Token::Lt || matches!(token, Token::Word(word) if SET_OPERATORS.contains(&word.keyword));
        match token {
            Token::Whitespace(_) => {}
            Token::Comma if !group.has_inner_commas => group = Group { longest: group.chain(), ..Group::default() },
            Token::LParen | Token::LBracket | Token::LBrace => outer.push(std::mem::take(&mut group)),
            Token::RParen | Token::RBracket | Token::RBrace => {
                let inner = std::mem::replace(&mut group, outer.pop().unwrap_or_default());
                group.current += inner.chain() + 1;
            }
            _ => group.current += 1,
        }
    }
    outer.iter().map(|open| open.chain() + 1).sum::<usize>() + group.chain()
}
