//! From words to instructions, and the module's entry points.

use super::decode::Decoder;
use super::{Reading, words};
use crate::error::{Loc, Result};
use crate::ir::ShaderStage;
use rspirv::binary::{Consumer, ParseAction, parse_words};
use rspirv::dr::{self, Instruction, Loader, ModuleHeader, Operand};
use rspirv::grammar::reflect::is_block_terminator;
use rspirv::spirv::{ExecutionModel, Op, Word};
use std::collections::VecDeque;

const HEADER_WORDS: usize = 5;

/// An OpSpecConstantOp has its opcode as its first operand.
pub fn parse(bytes: &[u8], loc: Loc) -> Result<dr::Module> {
    let all = Vec::from_iter(bytes.as_chunks().0.iter().map(|&word| Word::from_le_bytes(word)));
    // The places in rspirv's errors are right only if it has seen every instruction.
    parse_with(&all, Some(&mut Decoder::new()), loc).or_else(|_| parse_with(&all, None, loc))
}

fn parse_with(all: &[Word], mut decoder: Option<&mut Decoder>, loc: Loc) -> Result<dr::Module> {
    let (header, mut rest) = all.split_at(all.len().min(HEADER_WORDS));
    // rspirv trusts lengths, and cannot parse all the operands inside an OpSpecConstantOp. So it gets the inner instruction.
    let (mut plain, mut loader, mut plain_count) = (header.to_vec(), SpecializingLoader::default(), 0);
    while let Some(&first) = rest.first() {
        match rest
            .split_off(..(first as usize >> 16).max(1))
            .ok_or_else(|| loc.error("this SPIR-V ends inside an instruction"))?
        {
            &[_, ty, id, inner, ref operands @ ..]
                if first as u16 == Op::SpecConstantOp as u16 && inner != first & 0xffff =>
            {
                plain.extend([((first >> 16) - 1) << 16 | inner & 0xffff, ty, id].iter().chain(operands));
                loader.specialized.push(id);
            }
            _ if first as u16 == Op::SpecConstantOp as u16 => return Err(super::malformed(loc)),
            words if let Some(instruction) = decoder.as_mut().and_then(|decoder| decoder.decode(words)) => {
                loader.decoded.push_back((plain_count, instruction));
                continue;
            }
            words => plain.extend(words),
        }
        plain_count += 1;
    }
    parse_words(&plain, &mut loader).map_err(|error| loc.error(format!("this is no valid SPIR-V: {error}")))?;
    Ok(loader.loader.module())
}

#[derive(Default)]
struct SpecializingLoader {
    loader: Loader,
    specialized: Vec<Word>,
    is_in_block: bool,
    /// The instructions that rspirv does not get, each with how many of its own come before.
    decoded: VecDeque<(usize, Instruction)>,
    consumed: usize,
}

impl Consumer for SpecializingLoader {
    fn initialize(&mut self) -> ParseAction {
        self.specialized.sort_unstable();
        self.loader.initialize()
    }

    fn finalize(&mut self) -> ParseAction {
        match self.load_decoded() {
            ParseAction::Continue => self.loader.finalize(),
            refusal => refusal,
        }
    }

    fn consume_header(&mut self, header: ModuleHeader) -> ParseAction {
        self.loader.consume_header(header)
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        let action = self.load_decoded();
        self.consumed += 1;
        if let ParseAction::Continue = action { self.load(instruction) } else { action }
    }
}

impl SpecializingLoader {
    /// Those whose turn it is.
    fn load_decoded(&mut self) -> ParseAction {
        while let Some((_, instruction)) = self.decoded.pop_front_if(|(before, _)| *before == self.consumed) {
            match self.load(instruction) {
                ParseAction::Continue => {}
                refusal => return refusal,
            }
        }
        ParseAction::Continue
    }

    fn load(&mut self, mut inner: Instruction) -> ParseAction {
        if inner.result_id.is_some_and(|id| self.specialized.binary_search(&id).is_ok()) {
            inner.operands.insert(0, Operand::LiteralSpecConstantOpInteger(inner.class.opcode));
            inner = Instruction::new(Op::SpecConstantOp, inner.result_type, inner.result_id, inner.operands);
        }
        // rspirv has no place for these two. An extended instruction outside a block can only be debug information.
        match inner.class.opcode {
            Op::ExecutionModeId => inner = Instruction::new(Op::ExecutionMode, None, None, inner.operands),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR if !self.is_in_block => return ParseAction::Continue,
            op => self.is_in_block = op == Op::Label || self.is_in_block && !is_block_terminator(op),
        }
        self.loader.consume_instruction(inner)
    }
}

#[derive(Clone)]
pub struct EntryPoint<'s> {
    /// Nothing for a compute shader.
    pub stage: Option<ShaderStage>,
    pub id: Word,
    pub name: &'s str,
    /// The variables that it uses: all of them from SPIR-V 1.4 on, and before that its inputs and outputs.
    pub variables: Vec<Word>,
}

/// Those that may be chosen, of which there is at least one.
pub fn entry_points<'s>(source: &'s dr::Module, reading: &Reading) -> Result<Vec<EntryPoint<'s>>> {
    let (mut found, mut names, mut foreign) = (Vec::new(), Vec::new(), None);
    let wanted = if reading.glsl.is_some() { &[] } else { &reading.choices.entries[..] };
    for entry in &source.entry_points {
        let [Operand::ExecutionModel(model), Operand::IdRef(id), Operand::LiteralString(name), ..] =
            &entry.operands[..]
        else {
            continue;
        };
        names.push(name.as_str());
        let stage = match model {
            _ if !wanted.is_empty() && !wanted.contains(name) => continue,
            ExecutionModel::Vertex => Some(ShaderStage::Vertex),
            ExecutionModel::Fragment => Some(ShaderStage::Fragment),
            ExecutionModel::GLCompute => None,
            _ => {
                foreign = Some(model);
                continue;
            }
        };
        let variables = words(entry)[1..].to_vec();
        found.extend(reading.stage.is_none_or(|wanted| Some(wanted) == stage).then_some(EntryPoint {
            stage,
            id: *id,
            name,
            variables,
        }));
    }
    match (foreign, wanted.first()) {
        _ if !found.is_empty() => Ok(found),
        (Some(model), _) => reading
            .loc()
            .fail(format!("only vertex, fragment and compute shaders are supported, and this is a {model:?} shader")),
        (_, Some(name)) => {
            reading.loc().fail(format!("there is no entry point '{name}' (the module has: {})", names.join(", ")))
        }
        _ => reading.loc().fail("this SPIR-V has no entry point"),
    }
}
