//! The columns that a search returns, and how each file's rows become those.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, RecordBatch, RecordBatchOptions, UInt32Array, new_null_array};
use arrow_schema::{FieldRef, Schema, SchemaRef};
use arrow_select::{nullif::nullif, take::take};

use super::partitions::Partition;
use super::plan::Plan;
use super::storage::Listed;
use super::unify::{ByName, conform, union_of, unrepresentable};
use crate::Result;
use crate::error::fail;
use crate::parquet::Decoder;
use crate::predicate::{Nameable, find_column, is_within, nameable_columns, unknown_column};

#[derive(Clone)]
pub(super) struct Projection {
    pub schema: SchemaRef,
    /// The top-level columns that are needed, in a type that holds every file's.
    roots: Vec<FieldRef>,
    roots_by_name: Arc<ByName>,
    /// Where each output column is among those.
    outputs: Vec<Nameable>,
}

impl Projection {
    pub fn new(plan: &Plan, select: Option<&[String]>) -> Result<Self> {
        let mut schemas: Vec<Vec<FieldRef>> = plan.schemas.iter().map(|fields| fields.to_vec()).collect();
        schemas.push(plan.partitions.iter().map(|partition| partition.0.clone()).collect());
        let every_name: Vec<_> =
            schemas.iter().flat_map(|fields| nameable_columns(fields)).filter(|column| column.part.is_none()).collect();
        // Columns that are not selected need not agree in type.
        for fields in &mut schemas {
            fields.retain(|field| select.is_none_or(|names| names.iter().any(|name| is_within(name, field.name()))));
        }
        let roots = union_of(schemas.iter().map(Vec::as_slice))?;
        let mut columns = nameable_columns(&roots);
        columns.retain(|column| column.part.is_none() && (select.is_some() || column.route.len() == 1));
        let pick = |name: &String| match find_column(name, columns.iter().map(|column| column.name.as_str()))? {
            Some(position) => Ok(columns[position].clone()),
            None => Err(unknown_column(name, every_name.iter().map(|column| column.name.as_str()))),
        };
        let outputs = match select.filter(|_| plan.pruned.files > 0) {
            Some(names) => names.iter().map(pick).collect::<Result<_>>()?,
            None => columns,
        };
        let field = |output: &Nameable| output.field(&roots).as_ref().clone().with_name(&output.name);
        let schema = Arc::new(Schema::new(outputs.iter().map(field).collect::<Vec<_>>()));
        Ok(Self { schema, roots_by_name: Arc::new(ByName::of(&roots)), roots, outputs })
    }

    /// Keeps only the output columns at these positions.
    pub fn narrow(&mut self, positions: &[usize]) -> Result<()> {
        let count = self.outputs.len();
        self.schema = Arc::new(
            self.schema.project(positions).or_else(|_| fail!(Invalid, "the search has only {count} columns"))?,
        );
        self.outputs = positions.iter().map(|&position| self.outputs[position].clone()).collect();
        Ok(())
    }

    /// The leaves to read of a file.
    pub fn leaves(&self, decoder: &Decoder, partitions: &[Partition], file: &Listed) -> Vec<usize> {
        let needed: BTreeSet<usize> = self.outputs.iter().map(|output| output.route[0]).collect();
        let stored =
            needed.iter().map(|&root| &self.roots[root]).filter(|root| from_folder(root, partitions, file).is_none());
        let in_file = ByName::of(decoder.fields());
        let positions = stored.filter_map(|root| in_file.position(root, &self.roots_by_name));
        let roots = decoder.columns.iter().filter(|column| column.route.len() == 1 && column.part.is_none());
        let leaves: Vec<_> = roots.map(|root| root.leaves.clone()).collect();
        positions.flat_map(|position| leaves[position].clone()).collect()
    }

    pub fn apply(&self, batch: &RecordBatch, partitions: &[Partition], file: &Listed) -> Result<RecordBatch> {
        let (rows, read) = (batch.num_rows(), ByName::of(batch.schema_ref().fields()));
        let root =
            |root: &FieldRef| match (from_folder(root, partitions, file), read.position(root, &self.roots_by_name)) {
                (Some(value), _) => take(&conform(&value, root)?, &UInt32Array::from(vec![0; rows]), None)
                    .map_err(unrepresentable(root)),
                (None, Some(position)) => conform(batch.column(position), root),
                (None, None) => Ok(new_null_array(root.data_type(), rows)),
            };
        let output = |output: &Nameable| match output.locate(&root(&self.roots[output.route[0]])?) {
            (field, Some(nulls)) if output.route.len() > 1 => nullif(field, &BooleanArray::new(!nulls.inner(), None))
                .map_err(unrepresentable(output.field(&self.roots))),
            (column, _) => Ok(column.clone()),
        };
        let (columns, options) = (
            self.outputs.iter().map(output).collect::<Result<_>>()?,
            RecordBatchOptions::new().with_row_count(Some(rows)),
        );
        Ok(RecordBatch::try_new_with_options(self.schema.clone(), columns, &options)
            .expect("the columns were conformed"))
    }
}

fn from_folder(root: &FieldRef, partitions: &[Partition], file: &Listed) -> Option<ArrayRef> {
    Partition::find(partitions, root.name())?.array(file)
}
