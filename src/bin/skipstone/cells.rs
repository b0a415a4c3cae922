//! Values as JSON, and as text for people.

use std::fmt::Write;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, make_array};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{DataType, Field};
use skipstone::{Error, Result};

/// One column of a batch, ready to be written a row at a time.
pub struct Cells {
    array: ArrayRef,
    is_uuid: bool,
    /// A list's items, a map's keys and values, or a struct's fields.
    children: Vec<Cells>,
}

type Writer<'a> = Box<dyn Fn(usize, &mut String) + 'a>;

impl Cells {
    pub fn new(field: &Field, array: &ArrayRef) -> Self {
        let (mut array, is_uuid) = (array.clone(), field.extension_type_name() == Some("arrow.uuid"));
        let of_struct = |array: &arrow_array::StructArray| {
            array.fields().iter().zip(array.columns()).map(|(field, array)| Self::new(field, array)).collect()
        };
        let children = match field.data_type() {
            DataType::Struct(_) => of_struct(array.as_struct()),
            DataType::Map(..) => of_struct(array.as_map().entries()),
            DataType::List(item) => vec![Self::new(item, array.as_list::<i32>().values())],
            // An offset can be printed without a database of zones.
            DataType::Timestamp(unit, Some(_)) => {
                let in_utc =
                    array.to_data().into_builder().data_type(DataType::Timestamp(*unit, Some("+00:00".into())));
                array = make_array(in_utc.build().expect("only the zone has changed"));
                Vec::new()
            }
            _ => Vec::new(),
        };
        Self { array, is_uuid, children }
    }

    /// Writes a row as it would be typed. Nested values are written as JSON, and a null as NULL.
    pub fn text(&self) -> Result<Writer<'_>> {
        let value = if self.array.data_type().is_nested() { self.json()? } else { self.flat()? };
        Ok(self.or_null("NULL", value))
    }

    /// Numbers are numbers, but for NaN and the infinities, which JSON lacks. A map is an object.
    pub fn json(&self) -> Result<Writer<'_>> {
        let (array, children) = (&self.array, || self.children.iter().map(Self::json).collect::<Result<Vec<_>>>());
        let span = |offsets: &[i32], row: usize| offsets[row] as usize..offsets[row + 1] as usize;
        let value: Writer = match array.data_type() {
            DataType::Struct(fields) => {
                let values = children()?;
                Box::new(move |row, out| {
                    sequence(out, ['{', '}'], 0..fields.len(), |field, out| {
                        member(fields[field].name(), out, |out| values[field](row, out))
                    });
                })
            }
            DataType::List(_) => {
                let items = children()?.remove(0);
                Box::new(move |row, out| sequence(out, ['[', ']'], span(array.as_list().value_offsets(), row), &items))
            }
            DataType::Map(..) => {
                let (keys, values) = (self.children[0].text()?, self.children[1].json()?);
                Box::new(move |row, out| {
                    let entry = |entry, out: &mut String| member(&written(&keys, entry), out, |out| values(entry, out));
                    sequence(out, ['{', '}'], span(array.as_map().value_offsets(), row), entry);
                })
            }
            DataType::Boolean => self.flat()?,
            exact if exact.is_numeric() && !exact.is_floating() => self.flat()?,
            other => {
                let (text, is_float) = (self.flat()?, other.is_floating());
                Box::new(move |row, out| match written(&text, row) {
                    number if is_float && number.ends_with(|last: char| last.is_ascii_digit()) => out.push_str(&number),
                    text => quote(&text, out),
                })
            }
        };
        Ok(self.or_null("null", value))
    }

    fn flat(&self) -> Result<Writer<'_>> {
        let formatter = ArrayFormatter::try_new(&self.array, &FormatOptions::new());
        let formatter =
            formatter.map_err(|cause| Error::Unsupported(format!("a column cannot be printed: {cause}")))?;
        Ok(Box::new(move |row, out| {
            let start = out.len();
            write!(out, "{}", formatter.value(row)).expect("a string takes any text");
            if self.is_uuid {
                [20, 16, 12, 8].into_iter().for_each(|digits| out.insert(start + digits, '-'));
            }
        }))
    }

    fn or_null<'a>(&self, null: &'static str, value: Writer<'a>) -> Writer<'a> {
        let Some(nulls) = self.array.logical_nulls() else { return value };
        Box::new(move |row, out| if nulls.is_null(row) { out.push_str(null) } else { value(row, out) })
    }
}

pub fn written(writer: &Writer, row: usize) -> String {
    let mut text = String::new();
    writer(row, &mut text);
    text
}

fn sequence(out: &mut String, [open, close]: [char; 2], items: Range<usize>, item: impl Fn(usize, &mut String)) {
    out.push(open);
    for number in items.clone() {
        out.extend((number > items.start).then_some(','));
        item(number, out);
    }
    out.push(close);
}

fn member(name: &str, out: &mut String, value: impl FnOnce(&mut String)) {
    quote(name, out);
    out.push(':');
    value(out);
}

/// Every control character is escaped, also those that JSON allows and a terminal obeys.
fn quote(text: &str, out: &mut String) {
    out.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            _ if character.is_control() => {
                write!(out, "\\u{:04x}", u32::from(character)).expect("a string takes any text")
            }
            _ => out.push(character),
        }
    }
    out.push('"');
}
