//! A struct array as a record batch of the arrow crate, which shares its buffers.

use std::sync::Arc;

use arrow_array::ffi::{FFI_ArrowArray, from_ffi_and_data_type};
use arrow_array::{RecordBatch, RecordBatchOptions, make_array};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType, Field, Schema};

use super::{ArrowArray, ArrowSchema, children};
use crate::bits::Bits;
use crate::error::ensure;
use crate::ffi::arguments::{bytes, slice, text};
use crate::{Error, Result};

impl ArrowArray {
    /// Columns of a type that is not supported are left out. The batch must not outlive the array.
    pub(in crate::ffi) unsafe fn record_batch(&self, schema: &ArrowSchema) -> Result<RecordBatch> {
        let (rows, mut fields, mut columns) = (self.rows()?, Vec::new(), Vec::new());
        let malformed = |cause| Error::Invalid(format!("the Arrow array is malformed: {cause}"));
        // SAFETY: the module's contract.
        unsafe {
            let schemas = schema.columns()?;
            ensure!(
                schema.n_children == self.n_children,
                Invalid,
                "the batch does not have as many columns as its schema"
            );
            ensure!(!self.has_null_rows()?, Invalid, "a batch's rows cannot themselves be null");
            for (field, child) in schemas.zip(children(self.children, self.n_children)?) {
                let (field, child) = (field?, child?);
                let data_type =
                    match field.data_type().and_then(|data_type| child.column(&data_type).map(|_| data_type)) {
                        Err(Error::Unsupported(_)) => continue,
                        checked => checked?,
                    };
                child.node(&data_type, Some(rows.clone()))?;
                // The importer releases what it is given, so it gets a copy whose release does nothing.
                let borrowed = Self { release: Some(mark_released), ..std::ptr::read(child) };
                let data =
                    from_ffi_and_data_type(std::mem::transmute::<Self, FFI_ArrowArray>(borrowed), data_type.clone())
                        .map_err(malformed)?;
                // Strings and dictionaries may be shared by many batches, so they are checked only as they are read.
                let data = data.validate().map(|()| data.slice(rows.start, rows.len())).map_err(malformed)?;
                validate_lists(&data).map_err(malformed)?;
                fields.push(Field::new(text(field.name, "a column's name")?, data_type, true));
                columns.push(make_array(data));
            }
        }
        let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
        RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), columns, &options).map_err(malformed)
    }

    unsafe fn has_null_rows(&self) -> Result<bool> {
        // SAFETY: the module's contract.
        unsafe {
            let (rows, buffers) = (self.rows()?, slice(self.buffers, self.n_buffers.clamp(0, 1) as usize, "buffers")?);
            let Some(&validity) = buffers.first().filter(|validity| self.null_count < 0 && !validity.is_null()) else {
                return Ok(self.null_count > 0);
            };
            let validity = Bits::new(bytes(validity, rows.end.div_ceil(8), "validity")?, 0);
            Ok(rows.into_iter().any(|row| !validity.get(row)))
        }
    }
}

/// Only the first and last offsets say which items a list has in all, so the rest have to lie between them.
fn validate_lists(data: &ArrayData) -> Result<(), ArrowError> {
    match data.data_type() {
        DataType::List(_) | DataType::LargeList(_) | DataType::Map(..) => data.validate_values(),
        DataType::Struct(_) => data.child_data().iter().try_for_each(validate_lists),
        _ => Ok(()),
    }
}

impl ArrowSchema {
    unsafe fn columns(&self) -> Result<impl Iterator<Item = Result<&Self>>> {
        // SAFETY: the module's contract.
        unsafe {
            ensure!(
                self.format()? == "+s",
                Invalid,
                "a batch is a struct array, not one of format {:?}",
                self.format()?
            );
            children(self.children, self.n_children)
        }
    }

    /// Those of a batch's columns whose types are supported.
    pub(in crate::ffi) unsafe fn fields(&self) -> Result<Vec<Field>> {
        // SAFETY: the module's contract.
        unsafe {
            let field =
                |column: &Self| Ok(Field::new(text(column.name, "a column's name")?, column.data_type()?, true));
            self.columns()?
                .map(|column| field(column?))
                .filter(|field| !matches!(field, Err(Error::Unsupported(_))))
                .collect()
        }
    }
}

unsafe extern "C" fn mark_released(array: *mut ArrowArray) {
    // SAFETY: a release callback is passed its own array.
    unsafe { (*array).release = None };
}
