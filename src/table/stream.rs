//! Batches as a stream of the Arrow C Data Interface.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_schema::{ArrowError, SchemaRef};

use crate::error::panic_message;

/// A stream of batches, such as [`Matches`](super::Matches), for another language. An error or a panic ends it with a
/// message.
pub fn export_stream<E: Display + 'static>(
    schema: SchemaRef,
    batches: impl Iterator<Item = Result<RecordBatch, E>> + Send + 'static,
) -> FFI_ArrowArrayStream {
    FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(guarded(batches), schema)))
}

/// The arrow crate's callbacks would end the process on a panic, or on a message with a NUL.
fn guarded<T>(batches: impl Iterator<Item = Result<T, impl Display>>) -> impl Iterator<Item = Result<T, ArrowError>> {
    let mut batches = Some(batches);
    std::iter::from_fn(move || {
        let message = match catch_unwind(AssertUnwindSafe(|| batches.as_mut()?.next())) {
            Ok(batch) => match batch? {
                Ok(batch) => return Some(Ok(batch)),
                Err(error) => error.to_string(),
            },
            Err(panic) => format!("internal error: {}", panic_message(&*panic)),
        };
        batches = None;
        Some(Err(ArrowError::ExternalError(message.replace('\0', "\\0").into())))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_ends_with_a_message_after_a_panic_or_an_error() {
        let messages = |second: fn() -> Result<u8, &'static str>| -> Vec<_> {
            let batches = (1..4).map(|number| if number == 2 { second() } else { Ok(number) });
            guarded(batches).map(|batch| batch.map_err(|error| error.to_string())).collect()
        };
        assert_eq!(messages(|| panic!("lost")), [Ok(1), Err("External error: internal error: lost".into())]);
        assert_eq!(messages(|| Err("a\0b")), [Ok(1), Err("External error: a\\0b".into())]);
    }
}
