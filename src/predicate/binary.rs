//! The ways in which people write binary values as text.

/// The value of each byte as a hexadecimal digit. Hosts try a UUID for every absent text key, so it is a table.
const DIGITS: [u8; 256] = {
    let (mut digits, mut byte) = ([NOT_A_DIGIT; 256], 0);
    while byte < 256 {
        if let Some(digit) = (byte as u8 as char).to_digit(16) {
            digits[byte] = digit as u8;
        }
        byte += 1;
    }
    digits
};
const NOT_A_DIGIT: u8 = u8::MAX;

/// Fails unless there are two digits for each byte.
fn decode(digits: &[u8], bytes: &mut [u8]) -> Option<()> {
    let mut seen = 0;
    for (byte, pair) in bytes.iter_mut().zip(digits.as_chunks::<2>().0) {
        let [high, low] = pair.map(|digit| DIGITS[usize::from(digit)]);
        (*byte, seen) = (high << 4 | low, seen | high | low);
    }
    (digits.len() == 2 * bytes.len() && seen != NOT_A_DIGIT).then_some(())
}

/// `FF00`.
pub(super) fn parse_hex(digits: &str) -> Option<Vec<u8>> {
    let mut bytes = vec![0; digits.len() / 2];
    decode(digits.as_bytes(), &mut bytes).map(|()| bytes)
}

/// Thirty-two digits, with any hyphens and perhaps in braces.
pub(crate) fn parse_uuid(text: impl AsRef<[u8]>) -> Option<[u8; 16]> {
    let text = match text.as_ref().trim_ascii() {
        [b'{', inside @ .., b'}'] => inside,
        bare => bare,
    };
    let (mut uuid, mut digits) = ([0; 16], [0; 32]);
    if text.len() <= digits.len() {
        return decode(text, &mut uuid).map(|()| uuid);
    }
    let mut letters = text.iter().filter(|&&letter| letter != b'-');
    digits.iter_mut().zip(&mut letters).for_each(|(digit, letter)| *digit = *letter);
    decode(&digits, &mut uuid).filter(|()| letters.next().is_none()).map(|()| uuid)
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
