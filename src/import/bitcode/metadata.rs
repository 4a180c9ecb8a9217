//! Metadata: tuples of strings and numbers, and as much of the debug information as says where a line came from.

use super::codes::metadata::*;
use super::stream::{Bits, Block};
use super::{Module, Result, malformed, name_in_fields, quoted};
use hashbrown::HashMap;
use std::fmt::Write;

const KINDS: u32 = 22;

#[derive(Default)]
pub struct Metadata {
    kinds: HashMap<u64, String>,
    /// How the text refers to each item. Those of the function at hand follow the module's.
    pub items: Vec<String>,
    /// The numbers of nodes in the text, which start again in no function.
    next_number: usize,
    of_globals: HashMap<usize, Vec<String>>,
}

impl Metadata {
    pub fn new(module: &Block) -> Metadata {
        let kind = |(_, fields): (u32, &[u64])| {
            let (&id, text) = fields.split_first()?;
            Some((id, name_in_fields(text)))
        };
        Metadata { kinds: module.inner(KINDS).flat_map(Block::each).filter_map(kind).collect(), ..Metadata::default() }
    }

    pub fn item(&self, id: u64) -> &str {
        self.items.get(id as usize).map_or("null", String::as_str)
    }

    /// Where 0 stands for none.
    fn optional(&self, id: u64) -> &str {
        self.item(id.wrapping_sub(1))
    }

    /// From pairs of a kind and a node.
    pub fn attachments(&self, pairs: &[u64]) -> Vec<String> {
        let one = |&[kind, node]: &[u64; 2]| Some(format!("!{} {}", self.kinds.get(&kind)?, self.item(node)));
        pairs.as_chunks().0.iter().filter_map(one).collect()
    }

    pub fn of_global(&self, index: usize) -> &[String] {
        self.of_globals.get(&index).map_or(&[], Vec::as_slice)
    }

    fn number(&mut self) -> String {
        self.next_number += 1;
        format!("!{}", self.next_number - 1)
    }

    fn location(&self, line: u64, column: u64, scope: u64, caller: u64) -> String {
        let (scope, caller) = (self.optional(scope), self.optional(caller));
        format!("!DILocation(line: {line}, column: {column}, scope: {scope}, inlinedAt: {caller})")
    }

    /// Defines an instruction's location, and gives its number.
    pub fn locate(&mut self, &[line, column, scope, caller]: &[u64; 4], text: &mut String) -> String {
        let number = self.number();
        let _ = writeln!(text, "{number} = {}", self.location(line, column, scope, caller));
        number
    }
}

impl Module<'_> {
    /// A node can refer to later ones, so all are numbered first.
    pub fn read_metadata(&mut self, block: &Block) -> Result<()> {
        let mut nodes = Vec::new();
        for record in &block.records {
            match (record.code, block.fields_of(record)) {
                (STRINGS, &[count, start]) => {
                    let (lengths, mut rest) =
                        record.blob.split_at_checked(start as usize).ok_or_else(|| malformed("metadata"))?;
                    let mut lengths = Bits::new(lengths);
                    for _ in 0..count {
                        let own =
                            rest.split_off(..lengths.variable(6)? as usize).ok_or_else(|| malformed("metadata"))?;
                        self.metadata.items.push(format!("!{}", quoted(own.iter().copied())));
                    }
                }
                // One that a function defines is only for a debugger.
                (VALUE, &[_, value]) => {
                    self.metadata.items.push(self.typed(value).unwrap_or_else(|_| "null".to_owned()))
                }
                (NAME | KIND | NAMED_NODE | GLOBAL_ATTACHMENT | INDEX_OFFSET | INDEX, fields) => {
                    nodes.push((record.code, fields, String::new()))
                }
                (code, fields) => {
                    let number = self.metadata.number();
                    self.metadata.items.push(number.clone());
                    nodes.push((code, fields, number));
                }
            }
        }
        let mut list = String::new();
        for (code, fields, mut number) in nodes {
            let metadata = &self.metadata;
            let tuple = |item: &dyn Fn(u64) -> String| {
                format!("!{{{}}}", Vec::from_iter(fields.iter().map(|&id| item(id))).join(", "))
            };
            let node = match (code, fields) {
                (TUPLE | DISTINCT_TUPLE, _) => tuple(&|id| metadata.optional(id).to_owned()),
                (NAME, _) => {
                    list = format!("!{}", name_in_fields(fields));
                    continue;
                }
                (NAMED_NODE, _) => {
                    number = std::mem::take(&mut list);
                    tuple(&|id| metadata.item(id).to_owned())
                }
                (LOCATION, &[_, line, column, scope, caller, ..]) => {
                    metadata.location(line, column, scope.wrapping_add(1), caller)
                }
                (FILE, &[_, name, folder, ..]) => {
                    let [name, folder] = [name, folder].map(|id| metadata.optional(id).trim_start_matches('!'));
                    format!("!DIFile(filename: {name}, directory: {folder})")
                }
                (SUBPROGRAM, &[_, _, _, _, file, line, ..]) | (LEXICAL_BLOCK, &[_, _, file, line, ..]) => {
                    format!("!DIScope(file: {}, line: {line})", metadata.optional(file))
                }
                (LEXICAL_BLOCK_FILE, &[_, _, file, ..]) => format!("!DIScope(file: {})", metadata.optional(file)),
                (GLOBAL_ATTACHMENT, &[global, ref pairs @ ..]) => {
                    let attachments = metadata.attachments(pairs);
                    self.metadata.of_globals.insert(global as usize, attachments);
                    continue;
                }
                _ => continue,
            };
            let _ = writeln!(self.text, "{number} = {node}");
            self.check_size()?;
        }
        Ok(())
    }
}
