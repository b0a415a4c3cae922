//! ISO 8601 dates and times, as nanoseconds.

use chrono::{FixedOffset, NaiveDate, NaiveTime, Timelike};

pub(super) const NANOS_A_SECOND: i128 = 1_000_000_000;
pub(crate) const NANOS_A_DAY: i128 = 86_400 * NANOS_A_SECOND;

/// `2026-01-31`, then optionally a space or `T`, a time, and a zone. No zone means UTC.
///
/// It gives the moment in UTC, and then as written: comparing with a column that has no zone, engines ignore the zone.
pub(crate) fn parse_timestamp(text: &str) -> Option<[i128; 2]> {
    let (date, rest) = text.split_once([' ', 'T', 't']).unwrap_or((text, "00:00"));
    // A short year would let 01-02-03 through, which people mean in three ways.
    date.find('-').filter(|&year_digits| year_digits >= 4)?;
    let days = date.parse::<NaiveDate>().ok()?.to_epoch_days();
    let (time, zone) = rest.split_at(rest.find(['Z', 'z', 'U', '+', '-']).unwrap_or(rest.len()));
    let east = match zone {
        "" | "Z" | "z" | "UTC" => 0,
        hours if hours.len() == 3 => format!("{hours}:00").parse::<FixedOffset>().ok()?.local_minus_utc(),
        zone if zone.len() <= 6 => zone.parse::<FixedOffset>().ok()?.local_minus_utc(),
        _ => return None,
    };
    let written = i128::from(days) * NANOS_A_DAY + parse_time(time.trim())?;
    Some([written - i128::from(east) * NANOS_A_SECOND, written])
}

/// `14:30`, `14:30:05` or `14:30:05.25`.
pub(super) fn parse_time(text: &str) -> Option<i128> {
    let time: NaiveTime = text.parse().ok()?;
    Some(i128::from(time.num_seconds_from_midnight()) * NANOS_A_SECOND + i128::from(time.nanosecond()))
}

/// How long a unit with this many digits after the second is.
pub(super) fn nanos_in_unit(digits: u8) -> Option<i128> {
    9_u32.checked_sub(digits.into()).map(|missing| 10_i128.pow(missing))
}
