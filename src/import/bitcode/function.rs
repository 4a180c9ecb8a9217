//! A function's header, and its instructions in their blocks, with their locations and metadata.

use super::attributes::OF_FUNCTION;
use super::codes::instructions::*;
use super::constants::Definition;
use super::instructions::{Operands, TERMINATORS, label};
use super::stream::Block;
use super::types::Shape;
use super::{CONSTANTS, METADATA, Module, Result, linkage, malformed, name_in_fields, visibility};
use hashbrown::HashMap;
use std::fmt::Write;

const NAMES: u32 = 14;
const ATTACHMENTS: u32 = 16;
const KERNEL_CONVENTIONS: [(u64, &str); 2] = [(76, "spir_kernel "), (91, "amdgpu_kernel ")];

impl<'b> Module<'b> {
    pub fn function(&mut self, index: usize, fields: &[u64], body: &'b Block) -> Result<()> {
        let &[ty, convention, _, binding, attributes, _, _, visible, ..] = fields else {
            return Err(malformed("a function"));
        };
        let Shape::Function(signature) = self.types.shape(ty)?.clone() else { return Err(malformed("a function")) };
        let (values, items) = (self.values.len(), self.metadata.items.len());
        let names = body.inner(NAMES).flat_map(Block::each).filter(|(code, _)| *code == 1);
        let names = HashMap::<_, _>::from_iter(names.filter_map(|(_, fields)| fields.split_first()));
        let mut parameters = Vec::new();
        for (&ty, place) in signature[1..].iter().zip(1..) {
            let id = self.values.len() as u64;
            let own = names.get(&id).map(|own| name_in_fields(own));
            self.values.push((ty, own.map_or(Definition::Numbered, |own| Definition::Named(format!("%{own}")))));
            parameters.push(format!(
                "{} {}{}",
                self.types.name(ty)?,
                self.attributes.at(attributes, place),
                self.value(id)?
            ));
        }
        body.inner(CONSTANTS).try_for_each(|constants| self.read_constants(constants))?;
        body.inner(METADATA).try_for_each(|nodes| self.read_metadata(nodes))?;
        let (mut attached, mut own) = (HashMap::new(), Vec::new());
        for (_, fields) in body.inner(ATTACHMENTS).flat_map(Block::each) {
            match fields.split_at(fields.len() % 2) {
                (&[instruction], pairs) => _ = attached.insert(instruction, self.metadata.attachments(pairs)),
                (_, pairs) => own = self.metadata.attachments(pairs),
            }
        }
        let convention = KERNEL_CONVENTIONS.iter().find(|(own, _)| *own == convention).map_or("", |(_, word)| word);
        let _ = write!(
            self.text,
            "define {}{}{convention}{} {}({}) {}{} {{",
            linkage(binding),
            visibility(visible),
            self.types.name(signature[0])?,
            self.value(index as u64)?,
            parameters.join(", "),
            self.attributes.at(attributes, OF_FUNCTION),
            own.join(" "),
        );
        let locations = self.body(body, &attached)?;
        self.text.extend(["\n}\n", &locations]);
        self.values.truncate(values);
        self.metadata.items.truncate(items);
        Ok(())
    }

    /// Gives the definitions of the instructions' locations. Each follows its instruction.
    fn body(&mut self, body: &Block, attached: &HashMap<u64, Vec<String>>) -> Result<String> {
        let (mut locations, mut location) = (String::new(), "null".to_owned());
        let (mut instructions, mut blocks, mut starts_block) = (0.., 0.., true);
        for (code, fields) in body.each() {
            match code {
                SAME_LOCATION | LOCATION => {
                    if let Some(place) = fields.first_chunk() {
                        location = self.metadata.locate(place, &mut locations);
                    }
                    let _ = write!(self.text, ", !dbg {location}");
                }
                DECLARE_BLOCKS | OPERAND_BUNDLE | BLOCK_ADDRESS_USERS | FIRST_DEBUG_RECORD..=LAST_DEBUG_RECORD => {}
                _ => {
                    if std::mem::replace(&mut starts_block, TERMINATORS.contains(&code)) {
                        let _ = write!(self.text, "\n{}:", label(blocks.next().unwrap_or_default()));
                    }
                    let (text, result) = Operands { module: self, fields }.instruction(code)?;
                    self.text += "\n  ";
                    if let Some(ty) = result.filter(|&ty| self.types.shape(ty) != Ok(&Shape::Void)) {
                        let _ = write!(self.text, "%{} = ", self.values.len());
                        self.values.push((ty, Definition::Numbered));
                    }
                    self.text += &text;
                    let own = instructions.next().and_then(|index: u64| attached.get(&index));
                    self.text.extend(own.into_iter().flatten().flat_map(|attachment| [", ", attachment]));
                    self.check_size()?;
                }
            }
        }
        Ok(locations)
    }
}
