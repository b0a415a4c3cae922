//! The comparator, and min and max.

use arrow_array::Int8Array;
use arrow_buffer::NullBuffer;
use arrow_pyarrow::PyArrowType;
use arrow_schema::DataType;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use skipstone::order::{Column, Comparator, Comparison, MinMax, NestedNulls, Order, UNKNOWN};

use crate::convert::{Array, Exported, Result, choice, export};
use crate::patience::Shared;

fn order(nested_nulls: &str) -> PyResult<Order> {
    use NestedNulls::*;

    let modes = [("highest", Highest), ("lowest", Lowest), ("indeterminate", Indeterminate)];
    Ok(Order { nested_nulls: choice("nested_nulls", nested_nulls, &modes)?, ..Order::default() })
}

#[pyfunction]
pub fn compare(py: Python, left: Array, operator: &str, right: Array, nested_nulls: &str) -> Result<Exported> {
    use Comparison::*;

    let operators = [
        ("=", Equal),
        ("==", Equal),
        ("<>", NotEqual),
        ("!=", NotEqual),
        ("<", Less),
        ("<=", LessOrEqual),
        (">", Greater),
        (">=", GreaterOrEqual),
        ("is distinct from", Distinct),
        ("is not distinct from", NotDistinct),
    ];
    let (comparator, comparison) = (Comparator::new(order(nested_nulls)?), choice("operator", operator, &operators)?);
    Ok(export(
        py.detach(|| comparator.compare(&Column::from_arrow(&left.0)?, comparison, &Column::from_arrow(&right.0)?))?,
    ))
}

#[pyfunction]
pub fn three_way(
    py: Python,
    left: Array,
    right: Array,
    nested_nulls: &str,
    nulls_first: bool,
    descending: bool,
) -> Result<Exported> {
    let comparator = Comparator::new(Order { nulls_first, descending, ..order(nested_nulls)? });
    py.detach(|| {
        let (left, right) = (Column::from_arrow(&left.0)?, Column::from_arrow(&right.0)?);
        let mut signs = vec![0; Comparator::result_len(&left, &right)?];
        let is_decided = comparator.three_way(&left, &right, &mut signs)?;
        let nulls = (!is_decided).then(|| NullBuffer::from_iter(signs.iter().map(|&sign| sign != UNKNOWN)));
        Ok(export(Int8Array::new(signs.into(), nulls)))
    })
}

#[pyclass(frozen)]
pub struct Extremes(Shared<MinMax>);

#[pymethods]
impl Extremes {
    #[new]
    fn new(data_type: PyArrowType<DataType>, nested_nulls: &str, ignore_nans: bool) -> Result<Self> {
        Ok(Self(Shared::new(MinMax::new(&data_type.0, Order { ignore_nans, ..order(nested_nulls)? })?)))
    }

    fn update(&self, py: Python, values: Array) -> Result<()> {
        Ok(self.0.change(py, |state| state.update(&Column::from_arrow(&values.0)?))?)
    }

    fn save(&self, py: Python) -> Result<Vec<u8>> {
        Ok(self.0.read(py, |state| state.serialize())?)
    }

    fn merge(&self, py: Python, state: &[u8]) -> Result<()> {
        Ok(self.0.change(py, |own| own.merge_serialized(state))?)
    }

    /// An array of one row.
    fn end(&self, py: Python, is_max: bool) -> Result<Exported> {
        let end = self.0.read(py, |state| if is_max { state.max() } else { state.min() })?;
        Ok(export(end.ok_or_else(|| {
            PyValueError::new_err("the answer is indeterminate: it depends on a null inside a value")
        })?))
    }

    fn counts(&self, py: Python) -> Result<(u64, u64)> {
        Ok(self.0.read(py, |state| state.counts()).map(|counts| (counts.nulls, counts.nans))?)
    }
}
