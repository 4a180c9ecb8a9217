//! Gives each value its bank, and each instruction operands that it can take.

use super::copies::Copier;
use super::modifiers::fold_modifiers;
use super::{address_mode, bank, is_part, is_tuple, sweep};
use crate::analysis::{Uniformity, uniformity};
use crate::error::Result;
use crate::ir::*;
use crate::isa::gcn::{inline_code, number_width, short_encoding};
use crate::spec::{Chip, Form, OpCode, Port, Trait, mask};
use crate::tables::{feature, gcn, generic};
use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

type Values = SmallVec<[Value; 4]>;
/// An instruction that has a flag, with its operands.
type Flagged<'a> = (OpCode, &'a [Value]);

pub fn fold_operands(f: &mut Function, chip: &Chip) -> Result<()> {
    if f.chip_in_mode(chip).has(feature::NAN_CLAMP)
        && let Some(clamp) = f.all_ops().into_iter().find(|&op| f.ops[op].code == gcn::CLAMP)
    {
        return f.ops[clamp].loc.fail("a clamp gives 0 for a NaN, which needs the mode 'dx10_clamp'");
    }
    super::narrow::narrow_loads(f, chip);
    fold_modifiers(f);
    super::dots::find_dot_products(f, chip);
    super::parts::fold_parts(f, chip);
    let (entry, uniformity, uses) = (f.entry(), uniformity(f), f.use_counts());
    let (computed, renamed, mut with_flags, mut handed_by_else) =
        <(_, _, HashSet<Flagged>, HashMap<Value, u32>)>::default();
    f.for_each_op(|_, op| {
        if op.code.row().instruction.row().flag == Some(op.code) {
            with_flags.insert(flagged(op));
        } else if op.code == generic::IF
            && let [only] = f.blocks[op.blocks[1]].ops[..]
        {
            f.ops[only].operands.iter().for_each(|&value| *handed_by_else.entry(value).or_default() += 1);
        }
    });
    let c = Copier::new(Builder::new(f, entry));
    let mut folder = Folder { c, chip, uniformity, uses, handed_by_else, with_flags, computed, renamed };
    folder.block(entry, false)?;
    super::dpp::fold_dpp(f, chip);
    sweep(f);
    Ok(())
}

/// gfx9's add without a carry gives the same sum as the one with it.
#[inline]
fn flagged<'a>(op: &Op<'a>) -> Flagged<'a> {
    let code = match op.code {
        gcn::V_ADD_U32 => gcn::V_ADD_CO_U32,
        gcn::V_SUB_U32 => gcn::V_SUB_CO_U32,
        code => code.row().instruction,
    };
    (code, op.operands)
}

/// What an operand of the vector ALU is.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Vector,
    Inline,
    Scalar,
    Literal,
}

struct Folder<'f, 'a> {
    c: Copier<'f, 'a>,
    chip: &'f Chip,
    uniformity: Table<Value, Uniformity>,
    uses: Table<Value, u32>,
    /// How many times each value is what an empty `else` gives.
    handed_by_else: HashMap<Value, u32>,
    /// The instructions whose flag is used, and where each has been computed.
    with_flags: HashSet<Flagged<'a>>,
    computed: HashMap<Flagged<'a>, ((usize, BlockId), Results)>,
    renamed: Substitution,
}

impl<'a> Folder<'_, 'a> {
    fn f(&self) -> &Function<'a> {
        self.c.b.f
    }

    #[inline]
    fn natural_bank(&self, value: Value) -> Bank {
        let is_scalar = self.uniformity.get(value).is_none_or(|&level| level == Uniformity::Scalar);
        bank(self.f(), value).unwrap_or(if is_scalar { Bank::Scalar } else { Bank::Vector })
    }

    fn is_scalar(&self, value: Value) -> bool {
        self.f().as_constant(value).is_some() || self.natural_bank(value) == Bank::Scalar
    }

    fn block(&mut self, block: BlockId, is_loop: bool) -> Result<()> {
        let ops = self.c.b.refill(block);
        self.c.enter(block, is_loop);
        for param in self.f().blocks[block].params.clone().into_iter().filter(|_| is_loop) {
            self.c.define(param, Some(self.natural_bank(param)));
        }
        for id in ops {
            let source = self.f().ops[id];
            self.c.b.loc = source.loc;
            self.c.b.f.map_operands(id, |value| self.renamed.resolve(value));
            match source.code.row().form {
                _ if source.code == generic::INLINE_ASM => {
                    let operands = Vec::from_iter(self.f().ops[id].operands.iter().map(|&value| self.defined(value)));
                    super::inline_asm::assign_banks(&mut self.c, id, &operands, &mut self.renamed)?
                }
                Form::Abstract => self.control(id)?,
                _ => self.instruction(id, &source)?,
            }
        }
        self.c.leave();
        Ok(())
    }

    fn control(&mut self, id: OpId) -> Result<()> {
        let op = self.f().ops[id];
        if !op.code.row().is(Trait::Structural) {
            return op.loc.fail(format!("'{}' is no instruction: select one first", op.name()));
        }
        if op.code == generic::IF {
            let is_divergent = self.uniformity.get(op.operands[0]) == Some(&Uniformity::Divergent);
            let condition = self.c.demand(op.operands[0], if is_divergent { Bank::Scalar } else { Bank::Scc });
            self.c.b.f.set_operands(id, &[condition]);
            if is_divergent {
                self.preset_results(&op);
            }
        }
        op.blocks.iter().try_for_each(|&region| self.block(region, op.code == generic::LOOP))?;
        op.results.iter().for_each(|result| self.c.define(result, Some(self.natural_bank(result))));
        self.c.b.append(id);
        Ok(())
    }

    /// An `else` that only gives values needs no lanes of its own, if all lanes get those beforehand. A VGPR that several
    /// `if`s hand on is copied too: in the `else`, that copy would wait for a load of the other arm.
    fn preset_results(&mut self, op: &Op) {
        const MOST: usize = 8;
        let [only] = self.f().blocks[op.blocks[1]].ops[..] else { return };
        if self.f().ops[only].code != generic::YIELD || op.results.len() > MOST {
            return;
        }
        let mut operands =
            Values::from_iter(self.f().ops[only].operands.iter().map(|&value| self.renamed.resolve(value)));
        let others = self.f().ops[self.f().terminator(op.blocks[0])].operands;
        for (index, operand) in operands.iter_mut().enumerate() {
            let other = others.get(index).and_then(|&value| self.f().defining_op(value));
            let is_shared = bank(self.f(), *operand) == Some(Bank::Vector)
                && self.handed_by_else.get(operand) > Some(&1)
                && other.is_some_and(|load| matches!(load.code.row().form, Form::Vmem | Form::Ds));
            if self.f().as_constant(*operand).is_some() || bank(self.f(), *operand) == Some(Bank::Scalar) || is_shared {
                *operand = self.c.copy(*operand, Bank::Vector);
                self.c.define(*operand, Some(Bank::Vector));
            }
        }
        self.c.b.f.set_operands(only, &operands);
    }

    /// `source` has the operands that the op came with.
    fn instruction(&mut self, id: OpId, source: &Op<'a>) -> Result<()> {
        let (mut op, key) = (self.f().ops[id], flagged(source));
        let gives_flag = key.0.row().flag.is_some() && self.with_flags.contains(&key);
        let wanted = usize::from(key.0.row().flag == Some(op.code));
        if gives_flag {
            if let Some(&(_, results)) = self.computed.get(&key).filter(|(block, _)| self.c.is_open(*block)) {
                self.renamed.insert(op.result(), results.at(wanted));
                return Ok(());
            }
            op.code = key.0;
        }
        if let Some(plain) = op.code.row().plain.filter(|_| self.uses[op.result()] == 0) {
            (op.code, op.results) = (plain, Results::default());
        }
        let (row, mut operands) = (op.code.row(), Values::from_slice(op.operands));
        if !row.exists_on(self.chip)
            || row.is(Trait::SavesExec)
            || row.is(Trait::Special) && row.form != Form::Smem
            || op.code == gcn::ARGUMENT
        {
            return op.loc.fail(format!("'{}' cannot stand here, on {}", op.name(), self.chip.name));
        }
        // The lanes that DPP does not write may keep whatever they have.
        let kept = (op.code == gcn::MOV_DPP && self.f().is_defined_by(operands[2], gcn::UNDEFINED))
            .then(|| operands.remove(2));
        if !is_tuple(&op) {
            operands.iter_mut().for_each(|operand| *operand = self.defined(*operand));
        }
        if matches!(op.code, gcn::V_ADD3_U32 | gcn::V_ADD_U32 | gcn::V_ADD_CO_U32) && !gives_flag {
            self.add_scalars_first(&mut op, &mut operands);
        }
        let home = match row.form {
            Form::Source => None,
            Form::Pseudo if is_tuple(&op) || op.code == gcn::UNDEFINED => None,
            Form::Pseudo if is_part(&op) && bank(self.f(), operands[0]).is_none() => {
                let part = self.c.parts(operands[0])[usize::from(super::part_index(self.f(), &op))];
                self.renamed.insert(op.result(), part);
                return Ok(());
            }
            Form::Pseudo if is_part(&op) => bank(self.f(), operands[0]),
            Form::Pseudo => Some(if op.code == gcn::LOCAL_ID { Bank::Vector } else { Bank::Scalar }),
            // A value in an SGPR is the same in every lane.
            Form::Valu if row.is_wave_op() && row.results[0].scalar && self.is_scalar(operands[0]) => {
                let value = self.c.demand(operands[0], Bank::Scalar);
                self.renamed.insert(op.result(), value);
                return Ok(());
            }
            Form::Valu | Form::Ds if row.is_wave_op() && row.operands[0].name != "at" => {
                for (port, operand) in row.operands.iter().zip(&mut operands).filter(|(port, _)| !port.immediate) {
                    if !port.scalar || self.source(*operand, port) != Source::Inline {
                        *operand = self.c.demand(*operand, if port.scalar { Bank::Scalar } else { Bank::Vector });
                    }
                }
                Some(if row.results[0].scalar { Bank::Scalar } else { Bank::Vector })
            }
            Form::Packed if row.is(Trait::Unstated) => {
                return op.loc.fail(format!("'{}' keeps one half of its register, and cannot stand in IR", op.name()));
            }
            form if form.is_valu() => {
                self.vector_sources(&mut op, &mut operands);
                Some(if row.results[0].scalar || row.results[0].is_condition() { Bank::Scalar } else { Bank::Vector })
            }
            Form::Smem | Form::Ds | Form::Vmem => {
                self.access(&op, &mut operands)?;
                Some(if row.form == Form::Smem { Bank::Scalar } else { Bank::Vector })
            }
            form => {
                self.scalar_sources(&op, &mut operands);
                let is_scc = form != Form::Mask && row.results.first().is_some_and(Port::is_condition)
                    || op.code == gcn::SCC_OF_MASK;
                Some(if is_scc { Bank::Scc } else { Bank::Scalar })
            }
        };
        operands.extend(kept);
        self.c.b.f.ops[id] = op;
        if operands[..] != *op.operands {
            self.c.b.f.set_operands(id, &operands);
        }
        if gives_flag {
            let results = self.c.b.f.renew_results(id, &[Type::int(row.results[0].width.fixed()), Type::I1]);
            self.c.define(results.at(0), home);
            self.c.define(results.at(1), Some(if row.form == Form::Valu { Bank::Scalar } else { Bank::Scc }));
            self.renamed.insert(op.result(), results.at(wanted));
            for result in results.iter() {
                *self.uniformity.entry(result) = self.uniformity[op.result()];
            }
            self.computed.insert(key, (self.c.here(), results));
        } else {
            op.results.iter().for_each(|result| self.c.define(result, home));
        }
        self.c.b.append(id);
        Ok(())
    }

    /// The constant bus carries one of them, so the other would need a copy in a VGPR, or a vector sum of its own.
    fn add_scalars_first(&mut self, op: &mut Op, operands: &mut Values) {
        let is_in_sgpr =
            |value: &Value| bank(self.f(), *value) == Some(Bank::Scalar) && !self.c.has_copy(*value, Bank::Vector);
        let last = self.f().blocks[self.c.b.block].ops.last().map(|&last| &self.f().ops[last]);
        let inner = last.filter(|last| last.code == op.code && last.operands.len() == 2 && last.results.len() == 1);
        let inner = inner.filter(|inner| self.uses.get(inner.result()) == Some(&1) && !inner.attrs.has_parts());
        let terms = operands.iter().flat_map(|operand| match inner {
            Some(inner) if inner.result() == *operand => inner.operands,
            _ => std::slice::from_ref(operand),
        });
        let (scalars, mut others): (Values, Values) = terms.copied().partition(is_in_sgpr);
        if let [a, b] = scalars[..]
            && a != b
            && others.len() == 1
        {
            let sum = self.c.b.binary(gcn::S_ADD_U32, a, b);
            self.c.define(sum, Some(Bank::Scalar));
            others.insert(0, sum);
            (op.code, *operands) = (if op.code == gcn::V_ADD3_U32 { gcn::V_ADD_U32 } else { op.code }, others);
        }
    }

    /// An instruction has to read something, so an undefined operand becomes 0.
    #[inline]
    fn defined(&mut self, value: Value) -> Value {
        if self.f().is_defined_by(value, gcn::UNDEFINED) { self.c.b.f.int32(0) } else { value }
    }

    #[inline]
    fn source(&self, value: Value, port: &Port) -> Source {
        let bits = number_width(port);
        match self.f().as_constant(value) {
            Some(constant)
                if port.is_condition() || inline_code((constant & mask(bits)) as u64, bits, self.chip).is_some() =>
            {
                Source::Inline
            }
            Some(_) if bits <= 32 => Source::Literal,
            _ if self.natural_bank(value) == Bank::Vector && self.f().as_constant(value).is_none() => Source::Vector,
            _ => Source::Scalar,
        }
    }

    /// One literal at most.
    fn scalar_sources(&mut self, op: &Op, operands: &mut Values) {
        let (row, mut literal) = (op.code.row(), None);
        for (port, operand) in row.operands.iter().zip(operands).filter(|(port, _)| !port.immediate) {
            let reads_scc = port.is_condition() && (row.form != Form::Mask || op.code == gcn::MASK_OF_SCC);
            match self.source(*operand, port) {
                _ if reads_scc => *operand = self.c.demand(*operand, Bank::Scc),
                Source::Inline if !row.is(Trait::Tied) => {}
                Source::Literal if !row.is(Trait::Tied) && *literal.get_or_insert(*operand) == *operand => {}
                _ => *operand = self.c.demand(*operand, Bank::Scalar),
            }
        }
    }

    /// The constant bus carries one SGPR operand or literal, and a mask takes it. Only a short encoding has a literal,
    /// as its first source.
    fn vector_sources(&mut self, op: &mut Op, operands: &mut Values) {
        let row = op.code.row();
        let count = row.operands.iter().take_while(|port| !port.is_condition()).count();
        let is_ready =
            |(port, &operand): (&Port, &Value)| !port.immediate && bank(self.f(), operand) == Some(Bank::Vector);
        if count == operands.len() && row.operands.iter().zip(operands.iter()).all(is_ready) {
            return;
        }
        let mut sources: SmallVec<[Source; 3]> =
            (0..count).map(|index| self.source(operands[index], &row.operands[index])).collect();
        let is_sdwa = row.form == Form::Valu && op.attrs.has_parts() && count < 3;
        let takes_vgprs_only = is_sdwa && !self.chip.has(feature::SDWA_SCALAR);
        for (index, (source, &operand)) in sources.iter_mut().zip(operands.iter()).enumerate() {
            let has_halves =
                row.form == Form::Halves || row.form == Form::Packed && (index < 2 || !row.is(Trait::Reduces));
            // A packed instruction would read an inline constant as one half.
            let is_literal = *source == Source::Inline && has_halves && self.f().as_constant(operand) != Some(0);
            if is_literal || *source == Source::Literal && is_sdwa || *source == Source::Inline && takes_vgprs_only {
                *source = Source::Scalar;
            }
        }
        let on_bus = (0..count).filter(|&index| matches!(sources[index], Source::Scalar | Source::Literal));
        let worth = |&index: &usize| {
            let repeats = operands.iter().filter(|&&other| other == operands[index]).count();
            (
                row.operands[index].immediate,
                !self.c.has_copy(operands[index], Bank::Vector),
                repeats,
                self.f().ty(operands[index]).bits,
                sources[index] == Source::Literal,
            )
        };
        let rider = on_bus
            .max_by_key(worth)
            .filter(|_| count == operands.len() && op.code != gcn::V_READFIRSTLANE_B32 && !takes_vgprs_only)
            .map(|index| operands[index]);
        for (index, operand) in operands.iter_mut().enumerate() {
            let is_tied = row.is(Trait::Tied) && index + 1 == count;
            match sources.get_mut(index) {
                None => *operand = self.c.demand(*operand, Bank::Scalar),
                Some(Source::Inline | Source::Literal | Source::Scalar) if row.operands[index].immediate => {}
                Some(Source::Inline) if !is_tied && op.code != gcn::V_READFIRSTLANE_B32 => {}
                Some(Source::Literal) if rider == Some(*operand) && !is_tied => {}
                Some(Source::Scalar) if rider == Some(*operand) && !is_tied => {
                    *operand = self.c.demand(*operand, Bank::Scalar)
                }
                Some(source) => (*operand, *source) = (self.c.demand(*operand, Bank::Vector), Source::Vector),
            }
        }
        let is_plain = !op.flags.intersects(Flags::MODIFIERS) && !op.attrs.has_parts();
        let swapped = if row.is(Trait::Commutes) {
            Some(op.code)
        } else {
            row.swapped.filter(|other| other.row().exists_on(self.chip))
        };
        if let (Some(code), [Source::Vector, Source::Inline | Source::Scalar | Source::Literal, ..]) =
            (swapped.filter(|_| is_plain), &sources[..])
        {
            op.code = code;
            operands.swap(0, 1);
            sources.swap(0, 1);
        }
        match (op.code, &sources[..]) {
            (gcn::V_MAD_F32, [Source::Vector | Source::Inline, Source::Vector, Source::Literal]) if is_plain => {
                op.code = gcn::V_MADAK_F32
            }
            (gcn::V_MAD_F32, [Source::Literal, Source::Vector | Source::Inline, Source::Vector]) if is_plain => {
                op.code = gcn::V_MADMK_F32;
                operands.swap(0, 1);
            }
            (code, [Source::Literal] | [Source::Literal, Source::Vector])
                if is_plain && short_encoding(code.row(), self.chip).is_some() => {}
            (code, _) => {
                for index in (0..count)
                    .filter(|&index| sources[index] == Source::Literal && !code.row().operands[index].immediate)
                {
                    operands[index] = self.c.demand(operands[index], Bank::Scalar);
                }
            }
        }
    }

    /// Each access gets an address mode of its own, just before it.
    fn access(&mut self, op: &Op, operands: &mut Values) -> Result<()> {
        let ports = op.code.row().operands;
        for (port, operand) in
            ports.iter().zip(operands.iter_mut()).filter(|(port, _)| !port.immediate && port.name != "at")
        {
            *operand = self.c.demand(*operand, if port.scalar { Bank::Scalar } else { Bank::Vector });
        }
        let index = ports.iter().position(|port| port.name == "at").unwrap_or(0);
        let suits = |mode: &&Op| super::form_of_mode(mode.code) == op.code.row().form;
        let mode = operands.get(index).and_then(|&address| address_mode(self.f(), address)).filter(suits);
        let mode =
            *mode.ok_or_else(|| op.loc.error(format!("'{}' needs an address mode of its own kind", op.name())))?;
        let mut parts = Values::from_slice(mode.operands);
        for (port, part) in mode.code.row().operands.iter().zip(&mut parts).filter(|(port, _)| !port.immediate) {
            match (mode.code, self.f().as_constant(*part)) {
                (gcn::PRIVATE_ADDRESS, Some(0)) => {}
                (gcn::SCALAR_ADDRESS, Some(offset))
                    if port.name == "offset" && offset <= self.largest_scalar_offset() => {}
                _ => *part = self.c.demand(*part, if port.scalar { Bank::Scalar } else { Bank::Vector }),
            }
        }
        if super::overwrites_data(self.f(), op) {
            operands[2] = self.c.copy(operands[2], Bank::Vector);
        }
        operands[index] = self.c.b.value(mode.code, &parts, self.f().ty(mode.result()));
        Ok(())
    }

    fn largest_scalar_offset(&self) -> u128 {
        match self.chip {
            chip if chip.has(feature::GCN3_ENCODING) => (1 << 20) - 1,
            chip if chip.has(feature::SMEM_LITERAL) => u32::MAX.into(),
            _ => 1020,
        }
    }
}
