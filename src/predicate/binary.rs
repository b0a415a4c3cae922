//! The ways in which people write binary values as text.

/// `FF00`.
pub(super) fn parse_hex(digits: &str) -> Option<Vec<u8>> {
    let (pairs, []) = digits.as_bytes().as_chunks::<2>() else { return None };
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u8);
    pairs.iter().map(|&[high, low]| Some(digit(high)? << 4 | digit(low)?)).collect()
}

/// Thirty-two digits, with or without hyphens and braces.
pub(super) fn parse_uuid(text: &str) -> Option<Vec<u8>> {
    parse_hex(&text.trim().trim_start_matches('{').trim_end_matches('}').replace('-', ""))
        .filter(|bytes| bytes.len() == 16)
}

/// `a\xFF\x00`, as DuckDB prints a BLOB. It has at least one escape.
pub(super) fn parse_escapes(text: &str) -> Option<Vec<u8>> {
    let (plain, escaped) = text.split_once("\\x")?;
    let mut bytes = plain.as_bytes().to_vec();
    for part in escaped.split("\\x") {
        let (digits, plain) = part.split_at_checked(2)?;
        bytes.extend(parse_hex(digits)?.into_iter().chain(plain.bytes()));
    }
    Some(bytes)
}
