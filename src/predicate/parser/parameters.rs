//! Values that are passed beside a predicate's text, so that they need no quoting.

use std::collections::{BTreeMap, BTreeSet};

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use crate::Result;
use crate::error::{ensure, fail};
use crate::predicate::Literal;

/// What a placeholder stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// One value.
    One(Literal),
    /// The values of an `IN`.
    List(Vec<Literal>),
}

/// By name, without the `$`. Each `?` is named by its position, from 1.
pub type Parameters = BTreeMap<String, Parameter>;

/// Writes each placeholder as its name, in parentheses after IN. Fails unless those are exactly the parameters' names.
pub(super) fn name_placeholders(tokens: Vec<TokenWithSpan>, parameters: &Parameters) -> Result<Vec<TokenWithSpan>> {
    let (mut named, mut used, mut unnamed, mut follows_in) = (Vec::new(), BTreeSet::new(), 0, false);
    for TokenWithSpan { token, span } in tokens {
        let is_bare_list = follows_in;
        follows_in = match &token {
            Token::Whitespace(_) => follows_in,
            other => matches!(other, Token::Word(word) if word.keyword == Keyword::IN),
        };
        let Token::Placeholder(written) = token else {
            named.push(TokenWithSpan { token, span });
            continue;
        };
        unnamed += usize::from(written == "?");
        let name = if written == "?" { unnamed.to_string() } else { written[1..].to_owned() };
        ensure!(parameters.contains_key(&name), Invalid, "no value is given for the predicate's parameter {name}");
        let around = |token: Token| is_bare_list.then_some(token);
        let tokens = [around(Token::LParen), Some(Token::Placeholder(name.clone())), around(Token::RParen)];
        named.extend(tokens.into_iter().flatten().map(|token| TokenWithSpan { token, span }));
        used.insert(name);
    }
    match parameters.keys().find(|name| !used.contains(*name)) {
        Some(name) => fail!(Invalid, "the predicate has no parameter {name}: write ? or $name, outside any quotes"),
        None => Ok(named),
    }
}
