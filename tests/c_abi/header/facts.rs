//! What a compiled program relies on in a header. The preprocessor gives the declarations, and the compiler the layouts.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::process::Command;

use crate::{compiler, run};

/// What is so of each constant, type, field and function.
pub type Facts = BTreeMap<String, String>;

/// Starts the size of a struct that may gain fields.
pub const AT_LEAST: &str = "at least ";
/// Ends the signature of a function that only some builds have.
pub const WITH_PARQUET: &str = ", with Parquet";

const MACROS: &str = r#"
#include <stdio.h>
#define SIZE(type, field) sizeof(((type *)0)->field)
#define END(type, field) (offsetof(type, field) + SIZE(type, field))
#define FIELD(type, field, declaration) \
  printf(#type "." #field ": " declaration ", %zu bytes at %zu\n", SIZE(type, field), offsetof(type, field));
#define PADDING(type, field, next) \
  if (END(type, field) < next) printf(#type " after " #field ": %zu bytes of padding\n", next - END(type, field));
"#;

pub fn parse(text: &str) -> Facts {
    let facts = text.lines().filter(|line| !line.starts_with('#')).map(|line| line.split_once(": ").unwrap());
    facts.map(|(name, fact)| (name.into(), fact.into())).collect()
}

pub fn of(header: &str) -> Facts {
    let mut facts = constants(header);
    let mut layouts = String::new();
    let in_every_build = declarations(header, &["-DSKS_NO_PARQUET"]);
    for declaration in declarations(header, &[]) {
        if let Some((fields, name)) = declaration.strip_prefix("typedef struct {").and_then(|it| it.split_once("} ")) {
            layouts += &layout_printer(name, fields);
        } else {
            let condition = if in_every_build.contains(&declaration) { "" } else { WITH_PARQUET };
            facts.insert(declared_name(&declaration).into(), format!("{declaration}{condition}"));
        }
    }
    facts.extend(parse(&output_of(&format!("{header}{MACROS}int main(void) {{\n{layouts}}}\n"))));
    facts
}

/// The names of the functions that a header declares with these compiler flags.
pub fn functions(header: &str, flags: &[&str]) -> Vec<String> {
    let is_function = |declaration: &&String| declaration.ends_with(')') && !declaration.starts_with("typedef");
    declarations(header, flags).iter().filter(is_function).map(|function| declared_name(function).into()).collect()
}

fn preprocessed(header: &str, flags: &[&str]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, header).unwrap();
    run(compiler(false).args(["-E", "-P", "-xc"]).args(flags).arg(file.path()))
}

/// All but the release's own numbers, which are meant to change.
fn constants(header: &str) -> Facts {
    let macros = preprocessed(header, &["-dM"]);
    let definitions = macros.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
    let fixed = definitions.filter(|(name, _)| name.starts_with("SKS_") && !name.starts_with("SKS_VERSION_"));
    fixed.map(|(name, value)| (name.into(), value.into())).collect()
}

/// Our own top-level declarations, each on one line. Parameters keep their names: swapping two of one type is a break.
fn declarations(header: &str, flags: &[&str]) -> Vec<String> {
    let mut depth = 0;
    let ends_declaration = |character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        depth == 0 && character == ';'
    };
    preprocessed(header, flags)
        .split(ends_declaration)
        .filter(|declaration| declaration.contains("sks_") || declaration.contains("struct Arrow"))
        .map(|declaration| declaration.split_whitespace().collect::<Vec<_>>().join(" ").replace("_Bool", "bool"))
        .collect()
}

fn declared_name(declaration: &str) -> &str {
    // A pointer to a function is named inside its first parentheses.
    let named = declaration.split_once("(*").filter(|(before, _)| !before.contains(['(', '{']));
    let head = named.map_or(declaration, |(_, after)| after).split(['(', ')', '[', '{']).next().unwrap();
    head.trim_end().rsplit([' ', '*']).next().unwrap()
}

/// C statements that print a struct's facts. Reserved fields have none, since they are there to be spent. Padding has,
/// since callers leave anything in it, and so it cannot become a field.
fn layout_printer(name: &str, fields: &str) -> String {
    let fields: Vec<_> = fields.split(';').map(str::trim).filter(|field| !field.is_empty()).collect();
    let growth = if fields[0] == "size_t struct_size" { AT_LEAST } else { "" };
    let mut code = format!("printf(\"{name}: {growth}%zu bytes\\n\", sizeof({name}));\n");
    for (position, declaration) in fields.iter().enumerate() {
        let field = declared_name(declaration);
        let next = match fields.get(position + 1) {
            Some(next) => format!("offsetof({name}, {})", declared_name(next)),
            None => format!("sizeof({name})"),
        };
        writeln!(code, "PADDING({name}, {field}, {next})").unwrap();
        if !field.starts_with("reserved") {
            writeln!(code, "FIELD({name}, {field}, \"{declaration}\")").unwrap();
        }
    }
    code
}

fn output_of(source: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("layouts.c"), source).unwrap();
    run(compiler(false).args(["layouts.c", "-o", "layouts"]).current_dir(&folder));
    run(&mut Command::new(folder.path().join("layouts")))
}
