//! Parquet files. They have no checksums, so damage may change a value, but it must not end the process.

use parquet::basic::{Compression, Encoding};
use parquet::file::properties::WriterPropertiesBuilder;

use crate::formats::manifest::varints;
use crate::formats::parquet::{Files, properties, sample};
use crate::formats::replaced;
use crate::*;

const HUGE: u64 = i32::MAX as u64;
/// Thrift's numbers for kinds of page, and the field of the header that has the details of each.
const DATA_PAGE: (u64, u8) = (0, 5);
const DICTIONARY_PAGE: (u64, u8) = (2, 7);

/// Thrift fields that are 32-bit integers, each numbered one above the last.
fn fields(numbers: &[u64]) -> Vec<u8> {
    numbers.iter().flat_map(|number| [vec![0x15], varints(&[2 * number])].concat()).collect()
}

/// A file with one column, whose first page is overwritten. `details` start with the count of values.
fn with_page(file: &[u8], (kind, field): (u64, u8), size: Option<u64>, details: &[u64], body: &[u8]) -> Vec<u8> {
    let sizes = fields(&[kind, size.unwrap_or(body.len() as u64), body.len() as u64]);
    changed(file, 4, &[&sizes[..], &[(field - 3) << 4 | 12], &fields(details), &[0, 0], body].concat())
}

fn with_footer(file: &[u8], edits: &[(&[u8], &[u8])]) -> Vec<u8> {
    let (rest, trailer) = file.split_at(file.len() - 8);
    let (pages, footer) = rest.split_at(rest.len() - u32::from_le_bytes(trailer[..4].try_into().unwrap()) as usize);
    let footer = edits.iter().fold(footer.to_vec(), |footer, (old, new)| replaced(&footer, old, new));
    [pages, &footer, &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat()
}

fn plain() -> WriterPropertiesBuilder {
    properties(10).set_dictionary_enabled(false)
}

#[test]
fn any_contents_give_rows_or_an_error_that_names_the_file() {
    assert_any_contents_are_survived::<Files>(|byte| vec![byte ^ 0x82]);
}

#[test]
fn a_page_that_claims_more_than_its_codec_could_give_is_refused() {
    for codec in [Compression::SNAPPY, Compression::LZ4_RAW, Compression::ZSTD(Default::default())] {
        let file = sample(&["id"], plain().set_compression(codec));
        assert_damaged(outcome::<Files>(with_page(&file, DATA_PAGE, Some(HUGE), &[10, 0, 3, 3], &[0; 8])));
    }
}

#[test]
fn a_dictionary_that_claims_more_entries_than_it_has_bytes_is_refused() {
    for column in ["id", "name", "uuid"] {
        let file = sample(&[column], properties(10));
        assert_damaged(outcome::<Files>(with_page(&file, DICTIONARY_PAGE, None, &[HUGE, 0], &[0; 8])));
    }
}

#[test]
fn strings_that_claim_more_lengths_than_their_page_has_values_are_refused() {
    // Ten values that are not null.
    let (file, levels) = (sample(&["name"], plain()), [2, 0, 0, 0, 20, 1]);
    let stream = |count| varints(&[128, 4, count, 0]);
    let ten_zeros = [stream(10), vec![0; 5]].concat();
    let cases = [
        (Encoding::DELTA_LENGTH_BYTE_ARRAY, 10, stream(1 << 40)),
        (Encoding::DELTA_LENGTH_BYTE_ARRAY, HUGE, stream(HUGE)),
        (Encoding::DELTA_BYTE_ARRAY, 10, stream(1 << 40)),
        (Encoding::DELTA_BYTE_ARRAY, 10, [ten_zeros, stream(1 << 40)].concat()),
    ];
    for (encoding, count, values) in cases {
        let (details, body) = ([count, encoding as u64, 3, 3], [&levels[..], &values].concat());
        assert_damaged(outcome::<Files>(with_page(&file, DATA_PAGE, None, &details, &body)));
    }
}

#[test]
fn a_count_of_rows_that_no_column_bears_out_is_refused() {
    let file = sample(&["id"], plain());
    // A 64-bit field, and the header of the next.
    let count = |count: u64, next: u8| [&[0x16], &varints(&[2 * count])[..], &[next]].concat();
    let (of_rows, of_values) = (count(10, 0x26), count(10, 0x16));
    for rows in [0, 9, 11, 1 << 60] {
        assert_damaged(outcome::<Files>(with_footer(&file, &[(&of_rows, &count(rows, 0x26))])));
    }
    let both = with_footer(&file, &[(&of_rows, &count(1 << 60, 0x26)), (&of_values, &count(1 << 60, 0x16))]);
    assert!(matches!(outcome::<Files>(both).unwrap_err().cause(), Error::Unsupported(_)));
}

#[test]
fn a_type_that_is_gigabytes_wide_is_refused() {
    let fixed_length = 7;
    let wide =
        with_footer(&sample(&["uuid"], plain()), &[(&fields(&[fixed_length, 16]), &fields(&[fixed_length, HUGE]))]);
    assert!(matches!(outcome::<Files>(wide).unwrap_err().cause(), Error::Unsupported(_)));
}

#[test]
fn a_deep_schema_is_refused_however_it_is_spelt() {
    // A required group named `g`, and its one child as a 64-bit number, or said twice.
    for children in [&[0x16, 2][..], &[0x15, 2, 0x05, 10, 2]] {
        let group = [&[0x35, 0, 0x18, 1, b'g'], children, &[0]].concat();
        let footer = [&[0x15, 2, 0x19, 0xfc][..], &varints(&[50_000]), &group.repeat(50_000), &[0]].concat();
        assert_damaged(outcome::<Files>(
            [b"PAR1", &footer[..], &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat(),
        ));
    }
}
