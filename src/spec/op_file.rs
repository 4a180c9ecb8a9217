//! Loads the op tables in `dialects/`.

use super::typer::{Typer, parse_type};
use super::*;
use serde::Deserialize;
use std::borrow::Cow;
use std::collections::BTreeMap;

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

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Row {
    op: String,
    ty: Option<String>,
    is: Vec<Trait>,
    reads: Vec<Implicit>,
    writes: Vec<Implicit>,
    means: Option<String>,
    defined: Option<String>,
    /// In place of `means` and `clamped`: the earlier op that this one does on each half.
    halves: Option<String>,
    /// The op of `generic` whose 16-bit lanes `legalize` gives to this one, two at a time.
    packs: Option<String>,
    within: Claim,
    over: Option<String>,
    native: Option<Vec<u8>>,
    cost: Option<u8>,
    needs: Vec<String>,
    form: Option<Form>,
    storage: Storage,
    code: BTreeMap<Generation, u16>,
    unit: BTreeMap<Generation, Unit>,
    channels: BTreeMap<Generation, String>,
    plain: Option<String>,
    /// The last generation that has it.
    until: Option<Generation>,
    spelled: BTreeMap<Generation, String>,
    /// These two are terms like `means`, and call its result `d`. Each makes an op of its own, as in `s_add_u32.flag`.
    flag: Option<String>,
    clamped: Option<String>,
    /// An earlier op, of which this is the form with swapped operands.
    swaps: Option<String>,
    /// The earlier op that does this one's work.
    instruction: Option<String>,
    rounding: u8,
    intrinsic: String,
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
        load_row(&on_both_halves(row, ops), &parsed, features, ops).map_err(|error| file.locate(offset, error))?;
    }
    Ok(())
}

/// Writes out what a row's `halves` stands for.
fn on_both_halves<'r>(row: &'r Row, ops: &[Op]) -> Cow<'r, Row> {
    let Some(half) = &row.halves else { return Cow::Borrowed(row) };
    let ports = row.ty.iter().flat_map(|ty| ty.split_whitespace()).filter_map(|port| Some(port.split_once(':')?.0));
    let low = Vec::from_iter(ports.map(str::to_owned));
    let high = Vec::from_iter(low.iter().map(|name| format!("(lshr {name} 16)")));
    let found = ops.iter().find(|op| op.mnemonic() == half);
    let apply = |op: &str, operands: &[String]| match found.is_some_and(|own| own.type_variables > 0) {
        true => format!("(zext:i32 ({op} (trunc:i16 {})))", operands.join(") (trunc:i16 ")),
        false => format!("({op} {})", operands.join(" ")),
    };
    let whole = |op: &str| format!("(amdil.halves {} {})", apply(op, &low), apply(op, &high));
    let clamped = found.and_then(|op| op.clamped);
    let clamped = clamped.map(|op| whole(ops[op.index()].mnemonic()));
    Cow::Owned(Row { means: Some(whole(half)), clamped, ..row.clone() })
}

fn part_of(op: &Op, suffix: &str, means: Option<StepId>) -> Op {
    Op { name: intern(format!("{}.{suffix}", op.name)), means, swapped: None, intrinsic: "", ..*op }
}

/// The form of an atomic that drops the old value.
fn plain_form(op: &Op, name: &str) -> Op {
    let is_by_bit = op.returns_by_bit();
    Op {
        name: intern(format!("{}.{name}", op.dialect.name())),
        results: List(&[]),
        storage: Storage::Register,
        code: ByGeneration(
            op.code.0.iter().map(|&code| code?.checked_sub(if is_by_bit { 0 } else { RETURNING })).collect(),
        ),
        spelled: is_by_bit.then(|| (Generation::first_of(op.dialect), op.mnemonic())).into_iter().collect(),
        ..*op
    }
}

fn generic_op(name: &str, ops: &[Op]) -> Result<usize, RowError> {
    let found = ops.iter().position(|op| op.dialect == Dialect::Generic && op.mnemonic() == name);
    found.ok_or_else(|| RowError::new(name, unknown("op", name, ops.iter().map(Op::mnemonic))))
}

fn share(name: &str, dialect: Dialect, ops: &mut Vec<Op>) -> Result<(), RowError> {
    let original = generic_op(name, ops)?;
    ops.push(Op { name: intern(format!("{}.{name}", dialect.name())), dialect, ..ops[original] });
    ops[original].twin = Some(OpCode(ops.len() as u16 - 1));
    Ok(())
}

/// Appends the row's op, then those that derive from it.
fn load_row(row: &Row, file: &OpFile, features: &[&str], ops: &mut Vec<Op>) -> Result<(), RowError> {
    let (mut op, [flag, clamped]) = typed_op(row, file, features, ops)?;
    let earlier = |name: &Option<String>| {
        let Some(name) = name else { return Ok(None) };
        let found = ops.iter().find(|other| other.dialect == op.dialect && other.mnemonic() == name);
        found
            .map(|other| Some(other.canonical))
            .ok_or_else(|| RowError::new(name, unknown("op", name, ops.iter().map(Op::mnemonic))))
    };
    (op.swapped, op.instruction) = (earlier(&row.swaps)?, earlier(&row.instruction)?.unwrap_or(op.canonical));
    if row.instruction.is_some() && op.form.is_encoded() {
        op.code = ops[op.instruction.index()].code;
    }
    if let Some(name) = &row.packs {
        let plain = generic_op(name, ops)?;
        ops[plain].packed = Some(op.canonical);
    }
    if let Some(other) = op.swapped {
        ops[other.index()].swapped = Some(op.canonical);
    }

    let bit = Port { name: "", class: Class::Integer, width: Width::Bits(1), immediate: false, scalar: false };
    let derived = [
        row.plain.as_ref().map(|name| plain_form(&op, name)),
        flag.is_some().then_some(Op { results: List::from_iter([bit]), cost: 1, ..part_of(&op, "flag", flag) }),
        clamped.is_some().then_some(part_of(&op, "clamped", clamped)),
    ];
    let first = ops.len();
    ops.push(op);
    let [plain, flag, clamped] = derived.map(|other| {
        let canonical = OpCode(ops.len() as u16);
        ops.push(Op { canonical, ..other? });
        Some(canonical)
    });
    plain.into_iter().for_each(|plain| ops[plain.index()].instruction = plain);
    ops[first] = Op { plain, flag, clamped, ..op };
    Ok(())
}

/// The op, and the steps of its `flag` and `clamped`.
fn typed_op(row: &Row, file: &OpFile, features: &[&str], ops: &[Op]) -> Result<(Op, [Option<StepId>; 2]), RowError> {
    let name = intern(format!("{}.{}", file.dialect.name(), row.op));
    let fail = |message: &str| Err(RowError::new(&row.op, format!("'{name}' {message}")));
    let form = row.form.unwrap_or(file.form);
    if ops.iter().any(|op| op.name == name) {
        return fail("is defined twice");
    }
    if row.ty.is_some()
        && row.means.is_some() == [Trait::Primitive, Trait::Special].iter().any(|one| row.is.contains(one))
    {
        return fail("needs either 'means', or the trait Primitive or Special");
    }
    if row.code.is_empty() == (form.is_encoded() && row.instruction.is_none()) {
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
        return fail("has more than eight operands or two type variables");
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
        traits: row.is.iter().copied().chain(structural).fold(0, |all, one| all | 1 << one as u32),
        reads: row.reads.iter().copied().collect(),
        writes: row.writes.iter().copied().collect(),
        steps: List(&[]),
        means: None,
        defined: None,
        within: row.within,
        over: None,
        native: row.native.clone().unwrap_or(vec![32]).into_iter().collect(),
        cost: row.cost.unwrap_or(default_cost(form, &operands)),
        needs: parse_features(&row.needs, features)?,
        form,
        storage: row.storage,
        code: ByGeneration::new(file.dialect, &row.code, row.until, |code| code.copied()),
        unit: ByGeneration::new(file.dialect, &row.unit, row.until, |unit| unit.copied().unwrap_or(default_unit(form))),
        channels: ByGeneration::new(file.dialect, &row.channels, row.until, |channels| channels.map_or("", intern)),
        plain: None,
        flag: None,
        clamped: None,
        swapped: None,
        instruction: OpCode(ops.len() as u16),
        rounding: row.rounding,
        intrinsic: intern(&row.intrinsic),
        packed: None,
        spelled: row.spelled.iter().map(|(&since, name)| (since, intern(name))).collect(),
    };
    if let Some(other) = ops.iter().find(|other| same_encoding(other, &op)) {
        return fail(&format!("has the same opcode as '{}'", other.name));
    }
    for port in operands.iter() {
        typer.add_input(port.name, Some(port.width));
    }
    let body = |typer: &mut Typer, text: &Option<String>, width: Width| -> Result<Option<StepId>, RowError> {
        let Some(text) = text else { return Ok(None) };
        let step = typer.body(&sexp::parse(text, &[])?)?;
        typer.require(step, width, &row.op)?;
        Ok(Some(step))
    };
    if row.means.is_some() {
        op.means = body(&mut typer, &row.means, op.result_width())?;
    }
    op.defined = body(&mut typer, &row.defined, Width::Bits(1))?;
    op.over = body(&mut typer, &row.over, Width::Bits(1))?;
    op.means.into_iter().for_each(|result| typer.name("d", result));
    let flag = body(&mut typer, &row.flag, Width::Bits(1))?;
    let clamped =
        row.clamped.as_ref().map(|_| body(&mut typer, &row.clamped, op.result_width())).transpose()?.flatten();
    op.steps = typer.finish(if op.type_variables > 0 { Width::Variable(0) } else { Width::Bits(32) })?;
    Ok((op, [flag, clamped]))
}

/// The scalar unit runs beside the vector unit, so its work is a little cheaper. Three sources need VOP3's
/// second dword.
fn default_cost(form: Form, operands: &[Port]) -> u8 {
    match form {
        Form::Valu if operands.get(2).is_some_and(|port| port.width != Width::Bits(1)) => 5,
        Form::Source | Form::Pseudo => 0,
        _ if form.is_scalar() || form == Form::Mask => 3,
        _ => 4,
    }
}

fn default_unit(form: Form) -> Unit {
    match form {
        Form::Lds => Unit::SlotX,
        Form::Slots => Unit::FourSlots,
        _ => Unit::AnySlot,
    }
}

/// Two- and three-source ALU ops are numbered apart. Memory ops may share an opcode and differ in other fields, and
/// so may ops that need different features.
fn same_encoding(a: &Op, b: &Op) -> bool {
    let numbering = |op: &Op| (op.form, op.form == Form::Alu && op.operands.len() == 3);
    !matches!(a.form, Form::Fetch | Form::Rat | Form::Scratch)
        && (a.needs == 0 || b.needs == 0 || a.needs == b.needs)
        && numbering(a) == numbering(b)
        && Generation::all().any(|generation| a.code[generation].is_some() && a.code[generation] == b.code[generation])
}

/// `a:i32`, `#offset:i32` or a bare type. I and J range over integers, F and G over floats, T over both.
/// `s32` and `s64` are integers in SGPRs, and `half` is a dword with an f16 in it.
fn parse_port(word: &str, type_names: &mut Vec<(String, Width)>) -> Result<Port, RowError> {
    let (name, ty) = word.split_once(':').unwrap_or(("", word));
    let variable = match ty {
        "I" | "J" => Some(Class::Integer),
        "F" | "G" => Some(Class::Float),
        "T" => Some(Class::Any),
        _ => None,
    };
    let scalar = ty.strip_prefix('s').map(|bits| format!("i{bits}"));
    let (class, width) = match (variable, parse_type(scalar.as_deref().unwrap_or(ty))) {
        (Some(class), _) => {
            let index = type_names.iter().position(|(other, _)| other == ty).unwrap_or(type_names.len());
            if index == type_names.len() {
                type_names.push((ty.to_owned(), Width::Variable(index as u8)));
            }
            (class, Width::Variable(index as u8))
        }
        (_, Some((class, bits))) => (class, Width::Bits(bits)),
        _ if ty == "half" => (Class::Half, Width::Bits(32)),
        _ => return Err(RowError::new(word, format!("unknown type '{ty}'"))),
    };
    Ok(Port {
        name: intern(name.trim_start_matches('#')),
        class,
        width,
        immediate: name.starts_with('#'),
        scalar: scalar.is_some(),
    })
}
