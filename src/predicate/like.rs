//! Patterns of SQL's LIKE.

use memchr::memmem::Finder;

use crate::Result;
use crate::error::fail;

/// What a string has to look like.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    pieces: Vec<Piece>,
    /// The bytes that every match starts with, in any engine.
    prefix: Vec<u8>,
    /// Some engines take a backslash as an escape unless told otherwise.
    is_disputed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Piece {
    Plain(Needle),
    AnyCharacter,
    AnyText,
}

/// Bytes, ready to be searched for.
#[derive(Clone, Debug)]
struct Needle(Box<Finder<'static>>);

impl PartialEq for Needle {
    fn eq(&self, other: &Self) -> bool {
        self.0.needle() == other.0.needle()
    }
}

impl Eq for Needle {}

impl Piece {
    fn plain(bytes: &[u8]) -> Option<Self> {
        (!bytes.is_empty()).then(|| Self::Plain(Needle(Box::new(Finder::new(bytes).into_owned()))))
    }
}

impl Pattern {
    /// `%` stands for any text and `_` for any character, unless it follows `escape`.
    pub fn like(pattern: &str, escape: Option<char>) -> Result<Self> {
        let (mut pieces, mut plain, mut characters) = (Vec::new(), String::new(), pattern.chars());
        while let Some(character) = characters.next() {
            match character {
                _ if Some(character) == escape => match characters.next() {
                    Some(escaped) => plain.push(escaped),
                    None => fail!(Invalid, "the LIKE pattern {pattern:?} ends with its escape character"),
                },
                '%' | '_' => {
                    pieces.extend(Piece::plain(std::mem::take(&mut plain).as_bytes()));
                    pieces.push(if character == '%' { Piece::AnyText } else { Piece::AnyCharacter });
                }
                _ => plain.push(character),
            }
        }
        pieces.extend(Piece::plain(plain.as_bytes()));
        let is_disputed = escape.is_none() && pattern.contains('\\');
        let start = if let Some(Piece::Plain(Needle(start))) = pieces.first() { start.needle() } else { &[] };
        let prefix = start.iter().copied().take_while(|&byte| !(is_disputed && byte == b'\\')).collect();
        Ok(Self { pieces, prefix, is_disputed })
    }

    /// Matches the strings that start with these bytes.
    pub fn starting_with(prefix: &[u8]) -> Self {
        let pieces = Piece::plain(prefix).into_iter().chain([Piece::AnyText]).collect();
        Self { pieces, prefix: prefix.to_vec(), is_disputed: false }
    }

    pub(super) fn prefix(&self) -> &[u8] {
        &self.prefix
    }

    /// Whether starting with the prefix is all that it takes.
    pub(super) fn is_just_a_prefix(&self) -> bool {
        let rest = &self.pieces[usize::from(!self.prefix.is_empty())..];
        !self.is_disputed && !rest.is_empty() && rest.iter().all(|piece| *piece == Piece::AnyText)
    }

    /// Whether some engine may find that the text matches, or that it does not.
    pub(super) fn may_answer(&self, text: &[u8], wanted: bool) -> bool {
        if self.is_disputed { !wanted || text.starts_with(&self.prefix) } else { self.matches(text) == wanted }
    }

    pub(super) fn matches(&self, text: &[u8]) -> bool {
        let after_character = |at: usize| at + 1 + text[at + 1..].iter().take_while(|&&byte| byte >> 6 == 0b10).count();
        // A `%` takes everything before the next place at which the piece after it could match.
        let stretch = |piece: usize, at: usize| match &self.pieces[piece..] {
            [] => Some(text.len()),
            [Piece::Plain(Needle(last))] => text.len().checked_sub(last.needle().len()).filter(|&end| end >= at),
            [Piece::Plain(Needle(next)), ..] => Some(at + next.find(&text[at..])?),
            _ => Some(at),
        };
        // Only the latest `%` ever has to take more.
        let (mut piece, mut at, mut retry) = (0, 0, None);
        loop {
            let (after_wildcard, from) = match (self.pieces.get(piece), &text[at..], retry) {
                (None, [], _) => return true,
                (Some(Piece::AnyCharacter), [_, ..], _) => {
                    (piece, at) = (piece + 1, after_character(at));
                    continue;
                }
                (Some(Piece::Plain(Needle(wanted))), rest, _) if rest.starts_with(wanted.needle()) => {
                    (piece, at) = (piece + 1, at + wanted.needle().len());
                    continue;
                }
                (Some(Piece::AnyText), ..) => (piece + 1, at),
                (.., Some((piece, at))) if at < text.len() => (piece, after_character(at)),
                _ => return false,
            };
            let Some(resumed) = stretch(after_wildcard, from) else { return false };
            (piece, at) = *retry.insert((after_wildcard, resumed));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches_naively(pattern: &[char], text: &[char]) -> bool {
        match (pattern, text) {
            (['%', rest @ ..], _) => (0..=text.len()).any(|taken| matches_naively(rest, &text[taken..])),
            ([wanted, rest @ ..], [found, others @ ..]) => {
                ['_', *found].contains(wanted) && matches_naively(rest, others)
            }
            _ => pattern.is_empty() && text.is_empty(),
        }
    }

    fn words_of(letters: &[char], longest: u32) -> Vec<Vec<char>> {
        let base = letters.len();
        let word = |len: u32, number: usize| (0..len).map(|place| letters[number / base.pow(place) % base]).collect();
        (0..=longest).flat_map(|len| (0..base.pow(len)).map(move |number| word(len, number))).collect()
    }

    #[test]
    fn every_short_pattern_matches_what_a_naive_search_does() {
        let texts = words_of(&['a', 'é'], 6);
        for pattern in words_of(&['a', 'é', '%', '_'], 5) {
            let compiled = Pattern::like(&String::from_iter(&pattern), None).unwrap();
            for text in &texts {
                let found = compiled.matches(String::from_iter(text).as_bytes());
                assert_eq!(found, matches_naively(&pattern, text), "{text:?} LIKE {pattern:?}");
            }
        }
    }
}
