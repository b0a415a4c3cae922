//! The pages, and their code blocks.

use std::fs;

use crate::ROOT;

pub struct Page {
    /// Its path from the root.
    pub name: String,
    pub blocks: Vec<Block>,
}

pub struct Block {
    pub language: String,
    pub code: String,
    /// Where the code starts.
    pub line: usize,
}

pub fn all() -> Vec<Page> {
    let manual = fs::read_dir(format!("{ROOT}/docs")).unwrap();
    let names = manual.map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    names.filter(|name| name.ends_with(".md")).chain(["README.md".into()]).map(|name| read(&name)).collect()
}

pub fn read(name: &str) -> Page {
    let text = fs::read_to_string(format!("{ROOT}/{name}")).unwrap();
    let (mut lines, mut blocks) = (text.lines().zip(1..), Vec::new());
    while let Some((line, number)) = lines.next() {
        if let Some(language) = line.strip_prefix("```") {
            let code = lines.by_ref().take_while(|(line, _)| *line != "```").map(|(line, _)| format!("{line}\n"));
            blocks.push(Block { language: language.into(), code: code.collect(), line: number + 1 });
        }
    }
    Page { name: name.into(), blocks }
}
