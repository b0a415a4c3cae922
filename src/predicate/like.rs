//! Patterns of SQL's LIKE.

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Piece {
    Byte(u8),
    AnyCharacter,
    AnyText,
}

impl Pattern {
    /// `%` stands for any text and `_` for any character, unless it follows `escape`.
    pub fn like(pattern: &str, escape: Option<char>) -> Result<Self> {
        let (mut pieces, mut characters) = (Vec::new(), pattern.chars());
        while let Some(character) = characters.next() {
            let plain = match character {
                _ if Some(character) == escape => match characters.next() {
                    Some(escaped) => escaped,
                    None => fail!(Invalid, "the LIKE pattern {pattern:?} ends with its escape character"),
                },
                '%' | '_' => {
                    pieces.push(if character == '%' { Piece::AnyText } else { Piece::AnyCharacter });
                    continue;
                }
                plain => plain,
            };
            pieces.extend(plain.encode_utf8(&mut [0; 4]).bytes().map(Piece::Byte));
        }
        let is_disputed = escape.is_none() && pattern.contains('\\');
        let agreed = |piece: &Piece| match *piece {
            Piece::Byte(byte) if !(is_disputed && byte == b'\\') => Some(byte),
            _ => None,
        };
        Ok(Self { prefix: pieces.iter().map_while(agreed).collect(), pieces, is_disputed })
    }

    /// Matches the strings that start with these bytes.
    pub fn starting_with(prefix: &[u8]) -> Self {
        let pieces = prefix.iter().copied().map(Piece::Byte).chain([Piece::AnyText]).collect();
        Self { pieces, prefix: prefix.to_vec(), is_disputed: false }
    }

    pub(super) fn prefix(&self) -> &[u8] {
        &self.prefix
    }

    /// Whether starting with the prefix is all that it takes.
    pub(super) fn is_just_a_prefix(&self) -> bool {
        let rest = &self.pieces[self.prefix.len()..];
        !rest.is_empty() && rest.iter().all(|&piece| piece == Piece::AnyText)
    }

    /// Whether some engine may find that the text matches, or that it does not.
    pub(super) fn may_answer(&self, text: &[u8], wanted: bool) -> bool {
        if self.is_disputed { !wanted || text.starts_with(&self.prefix) } else { self.matches(text) == wanted }
    }

    pub(super) fn matches(&self, text: &[u8]) -> bool {
        let after_character = |at: usize| at + 1 + text[at + 1..].iter().take_while(|&&byte| byte >> 6 == 0b10).count();
        // Only the latest `%` ever has to take more.
        let (mut piece, mut at, mut retry) = (0, 0, None);
        loop {
            (piece, at) = match (self.pieces.get(piece), text.get(at), retry) {
                (None, None, _) => return true,
                (Some(Piece::AnyText), ..) if piece + 1 == self.pieces.len() => return true,
                (Some(Piece::AnyText), ..) => *retry.insert((piece + 1, at)),
                (Some(Piece::AnyCharacter), Some(_), _) => (piece + 1, after_character(at)),
                (Some(Piece::Byte(wanted)), Some(found), _) if wanted == found => (piece + 1, at + 1),
                (.., Some((piece, at))) if at < text.len() => *retry.insert((piece, after_character(at))),
                _ => return false,
            };
        }
    }
}
