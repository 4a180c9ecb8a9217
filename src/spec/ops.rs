//! The op tables in `dialects/`.

use super::term::{Typer, parse_type};
use super::*;
use serde::Deserialize;
use std::collections::BTreeMap;

/// The index of an op's row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OpCode(pub u16);

impl OpCode {
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// The most operands that a row may have.
pub const MAX_OPERANDS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Dialect {
    Generic,
    Amdil,
    R600,
}

impl Dialect {
    pub fn name(self) -> &'static str {
        match self {
            Dialect::Generic => "generic",
            Dialect::Amdil => "amdil",
            Dialect::R600 => "r600",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Trait {
    /// The first two operands can be swapped.
    Commutes,
    /// Has no `means`: the interpreter and the prover each know it by name.
    Primitive,
    /// Always replaced by its meaning, so no rule ever sees it.
    Shorthand,
    /// Has no fixed signature: the verifier and the interpreter know it by name.
    Structural,
    /// Ends a block.
    Terminator,
    /// Keeps its order with the ops that write.
    Reads,
    /// Keeps its order, and stays when its result is unused.
    Writes,
    /// The result is only within a bound of the meaning.
    Approximate,
    /// The result is wider than the operand.
    Widens,
    /// The result is narrower than the operand.
    Narrows,
}

/// How a machine op is encoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Form {
    /// Not an instruction.
    #[default]
    Abstract,
    /// Folded into the instructions that use it.
    Source,
    Alu,
    Lds,
    Fetch,
    Rat,
    Scratch,
    ControlFlow,
    AluClause,
}

/// The slots of a TeraScale group that can take an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Unit {
    Absent,
    AnySlot,
    Vector,
    Trans,
    SlotX,
    /// Repeated in x, y and z, and in w if the result goes there.
    ThreeSlots,
    FourSlots,
}

/// Where a machine op leaves its result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Storage {
    #[default]
    Register,
    Predicate,
    AddressRegister,
    LdsQueue,
    ReturnBuffer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Any,
    Integer,
    Float,
}

/// An operand or a result.
#[derive(Clone, Copy, Debug)]
pub struct Port {
    pub name: &'static str,
    pub class: Class,
    pub width: Width,
    /// Must be a constant.
    pub immediate: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Op {
    pub name: &'static str,
    pub dialect: Dialect,
    /// The op that stands for this one in the e-graph: itself, unless it is shared with `generic`.
    pub canonical: OpCode,
    /// The `amdil` op that shares this one's row.
    pub twin: Option<OpCode>,
    pub operands: List<Port>,
    pub results: List<Port>,
    pub type_variables: u8,
    pub traits: u16,
    pub steps: List<Step>,
    pub means: Option<StepId>,
    /// Where this is false, the result is unspecified.
    pub defined: Option<StepId>,
    /// The widths at which rules lower the op. At any other, `legalize` replaces it by its meaning.
    pub native: List<u8>,
    pub cost: u8,
    pub needs: Features,
    pub form: Form,
    pub storage: Storage,
    pub code: [Option<u16>; Generation::COUNT],
    pub unit: [Unit; Generation::COUNT],
    /// For memory instructions: the channel of the data register that holds each operand after the index.
    pub channels: [&'static str; Generation::COUNT],
    /// The form of a returning atomic that drops the old value.
    pub plain: Option<OpCode>,
}

impl Op {
    #[inline]
    pub fn is(&self, wanted: Trait) -> bool {
        self.traits >> wanted as u16 & 1 != 0
    }

    #[inline]
    pub fn has_effect(&self) -> bool {
        self.is(Trait::Reads) || self.is(Trait::Writes)
    }

    pub fn mnemonic(&self) -> &'static str {
        &self.name[self.dialect.name().len() + 1..]
    }

    /// Several results count as one value, the first in its low bits.
    #[inline]
    pub fn result_width(&self) -> Width {
        match *self.results {
            [single] => single.width,
            _ => Width::Bits(self.results.iter().map(|port| port.width.resolve([0, 0])).sum()),
        }
    }

    pub fn exists_on(&self, chip: &Chip) -> bool {
        let encodable = matches!(self.form, Form::Abstract | Form::Source)
            || self.code[chip.generation as usize].is_some() && self.unit[chip.generation as usize] != Unit::Absent;
        encodable && chip.has(self.needs)
    }

    /// Whether the type variables can have these widths.
    pub fn accepts(&self, widths: Widths) -> Result<(), &'static str> {
        let mut floats = self.operands.iter().chain(self.results.iter()).filter(|port| port.class == Class::Float);
        if floats.any(|port| ![16, 32, 64].contains(&port.width.resolve(widths))) {
            Err("needs a float of 16, 32 or 64 bits")
        } else if self.is(Trait::Widens) && widths[1] <= widths[0] {
            Err("needs a result wider than its operand")
        } else if self.is(Trait::Narrows) && widths[1] >= widths[0] {
            Err("needs a result narrower than its operand")
        } else {
            Ok(())
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OpFile {
    #[serde(rename = "version")]
    _version: u32,
    dialect: Dialect,
    #[serde(default)]
    form: Form,
    /// The `generic` ops that this dialect has too, with the same meaning.
    #[serde(default)]
    shares: Vec<String>,
    ops: Vec<Row>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Row {
    op: String,
    ty: Option<String>,
    is: Vec<Trait>,
    means: Option<String>,
    defined: Option<String>,
    native: Option<Vec<u8>>,
    cost: Option<u8>,
    needs: Vec<String>,
    form: Option<Form>,
    storage: Storage,
    code: BTreeMap<Generation, u16>,
    unit: BTreeMap<Generation, Unit>,
    channels: BTreeMap<Generation, String>,
    plain: Option<String>,
}

/// Returning atomics have the opcode of the plain one, plus this.
const RETURNING: u16 = 32;

/// Appends the rows of one file. A meaning may use any op before it.
pub fn load_ops(file: TableFile, features: &[&str], ops: &mut Vec<Op>) -> Result<(), TableError> {
    let parsed: OpFile = file.parse()?;
    for name in &parsed.shares {
        share(name, parsed.dialect, ops).map_err(|error| file.locate(0, error))?;
    }
    let mut offset = 0;
    for row in &parsed.ops {
        offset = file.find_row(offset + 1, "op", &row.op);
        let mut op = load_row(row, &parsed, features, ops).map_err(|error| file.locate(offset, error))?;
        op.plain = row.plain.as_ref().map(|_| OpCode(op.canonical.0 + 1));
        ops.push(op);
        if let (Some(name), Some(canonical)) = (&row.plain, op.plain) {
            ops.push(Op {
                name: intern(format!("{}.{name}", parsed.dialect.name())),
                canonical,
                results: List(&[]),
                storage: Storage::Register,
                code: op.code.map(|code| code?.checked_sub(RETURNING)),
                plain: None,
                ..op
            });
        }
    }
    Ok(())
}

fn share(name: &str, dialect: Dialect, ops: &mut Vec<Op>) -> Result<(), RowError> {
    let original = ops.iter().position(|op| op.dialect == Dialect::Generic && op.mnemonic() == name);
    let original = original.ok_or_else(|| RowError::new(name, unknown("op", name, ops.iter().map(Op::mnemonic))))?;
    ops.push(Op { name: intern(format!("{}.{name}", dialect.name())), dialect, ..ops[original] });
    ops[original].twin = Some(OpCode(ops.len() as u16 - 1));
    Ok(())
}

/// A value given for one generation holds for the later ones too.
fn by_generation<T: Clone>(changes: &BTreeMap<Generation, T>) -> [Option<T>; Generation::COUNT] {
    Generation::ALL.map(|generation| changes.range(..=generation).next_back().map(|(_, value)| value.clone()))
}

fn load_row(row: &Row, file: &OpFile, features: &[&str], ops: &[Op]) -> Result<Op, RowError> {
    let name = intern(format!("{}.{}", file.dialect.name(), row.op));
    let fail = |message: &str| Err(RowError::new(&row.op, format!("'{name}' {message}")));
    let form = row.form.unwrap_or(file.form);
    if ops.iter().any(|op| op.name == name) {
        return fail("is defined twice");
    }
    if row.ty.is_some() && row.means.is_some() == row.is.contains(&Trait::Primitive) {
        return fail("needs either 'means' or the trait Primitive");
    }
    if row.code.is_empty() != matches!(form, Form::Abstract | Form::Source) {
        return fail("needs 'code' if, and only if, it is an instruction");
    }

    let mut typer = Typer::new(ops);
    typer.dialect = file.dialect.name();
    let signature = row.ty.as_deref().unwrap_or("");
    let (operands, results) = signature.split_once("->").unwrap_or((signature, ""));
    let mut ports = |text: &str| -> Result<List<Port>, RowError> {
        text.split_whitespace().map(|word| parse_port(word, &mut typer.type_names)).collect()
    };
    let (operands, results) = (ports(operands)?, ports(results)?);
    if operands.len() > MAX_OPERANDS || typer.type_names.len() > 2 {
        return fail("has more than six operands or two type variables");
    }

    let structural = row.ty.is_none().then_some(Trait::Structural);
    let mut op = Op {
        name,
        dialect: file.dialect,
        canonical: OpCode(ops.len() as u16),
        twin: None,
        operands,
        results,
        type_variables: typer.type_names.len() as u8,
        traits: row.is.iter().copied().chain(structural).fold(0, |all, one| all | 1 << one as u16),
        steps: List(&[]),
        means: None,
        defined: None,
        native: row.native.clone().unwrap_or(vec![32]).into_iter().collect(),
        cost: row.cost.unwrap_or(if form == Form::Source { 0 } else { 4 }),
        needs: parse_features(&row.needs, features)?,
        form,
        storage: row.storage,
        code: by_generation(&row.code),
        unit: by_generation(&row.unit).map(|unit| unit.unwrap_or(default_unit(form))),
        channels: by_generation(&row.channels).map(|channels| intern(channels.unwrap_or_default())),
        plain: None,
    };
    if let Some(other) = ops.iter().find(|other| same_encoding(other, &op)) {
        return fail(&format!("has the same opcode as '{}'", other.name));
    }

    for port in operands.iter() {
        typer.add_input(port.name, Some(port.width));
    }
    let mut body = |text: &Option<String>, width: Width| -> Result<Option<StepId>, RowError> {
        let Some(text) = text else { return Ok(None) };
        let step = typer.body(&sexp::parse(text, &[])?)?;
        typer.require(step, width, &row.op)?;
        Ok(Some(step))
    };
    op.means = body(&row.means, op.result_width())?;
    op.defined = body(&row.defined, Width::Bits(1))?;
    op.steps = typer.finish(if op.type_variables > 0 { Width::Variable(0) } else { Width::Bits(32) })?;
    Ok(op)
}

fn default_unit(form: Form) -> Unit {
    if form == Form::Lds { Unit::SlotX } else { Unit::AnySlot }
}

/// Two- and three-source ALU ops are numbered apart. Memory ops may share an opcode and differ in other fields.
fn same_encoding(a: &Op, b: &Op) -> bool {
    let numbering = |op: &Op| (op.form, op.form == Form::Alu && op.operands.len() == 3);
    matches!(a.form, Form::Alu | Form::Lds | Form::ControlFlow | Form::AluClause)
        && numbering(a) == numbering(b)
        && a.code.iter().zip(&b.code).any(|(a, b)| a.is_some() && a == b)
}

/// `a:i32`, `#offset:i32` or a bare type. I and J range over integers, F and G over floats, T over both.
fn parse_port(word: &str, type_names: &mut Vec<(String, Width)>) -> Result<Port, RowError> {
    let (name, ty) = word.split_once(':').unwrap_or(("", word));
    let variable = match ty {
        "I" | "J" => Some(Class::Integer),
        "F" | "G" => Some(Class::Float),
        "T" => Some(Class::Any),
        _ => None,
    };
    let (class, width) = match (variable, parse_type(ty)) {
        (Some(class), _) => {
            let index = type_names.iter().position(|(other, _)| other == ty).unwrap_or(type_names.len());
            if index == type_names.len() {
                type_names.push((ty.to_owned(), Width::Variable(index as u8)));
            }
            (class, Width::Variable(index as u8))
        }
        (_, Some((class, bits))) => (class, Width::Bits(bits)),
        _ => return Err(RowError::new(word, format!("unknown type '{ty}'"))),
    };
    Ok(Port { name: intern(name.trim_start_matches('#')), class, width, immediate: name.starts_with('#') })
}
