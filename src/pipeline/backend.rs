//! What the pipeline asks of a family.

use crate::error::{Result, Warning};
use crate::ir::{Function, Key, Module, Op, Stage};
use crate::isa::r600::is_double;
use crate::object::Binary;
use crate::spec::{Chip, Dialect};
use crate::{gcn, r600};

pub trait Backend {
    /// The last pass that works on a whole module.
    fn abi(&self) -> &'static str;

    /// The passes between allocation and encoding, if there are any.
    fn emission(&self) -> Option<&'static str>;

    /// The stage that is encoded.
    fn last_stage(&self) -> Stage;

    /// Checks banks or channels, registers and operands, as far as the function's stage has them.
    fn verify(&self, f: &Function, chip: &Chip) -> Result<()>;

    fn encode(&self, module: &Module, chip: &'static Chip, checks: bool, has_lines: bool) -> Result<Binary>;
}

struct TeraScale;

impl Backend for TeraScale {
    fn abi(&self) -> &'static str {
        "r600-abi"
    }

    fn emission(&self) -> Option<&'static str> {
        None
    }

    fn last_stage(&self) -> Stage {
        Stage::Allocated
    }

    fn verify(&self, f: &Function, chip: &Chip) -> Result<()> {
        r600::verify(f, chip)
    }

    fn encode(&self, module: &Module, chip: &'static Chip, checks: bool, has_lines: bool) -> Result<Binary> {
        r600::emit(module, chip, checks, has_lines).map(Binary::TeraScale)
    }
}

struct Gcn;

impl Backend for Gcn {
    fn abi(&self) -> &'static str {
        "gcn-abi"
    }

    fn emission(&self) -> Option<&'static str> {
        Some("gcn-emit")
    }

    fn last_stage(&self) -> Stage {
        Stage::Relaxed
    }

    fn verify(&self, f: &Function, chip: &Chip) -> Result<()> {
        gcn::verify(f, chip)
    }

    fn encode(&self, module: &Module, chip: &'static Chip, _: bool, has_lines: bool) -> Result<Binary> {
        gcn::encode(module, chip, has_lines).map(Binary::Gcn)
    }
}

pub fn backend_of(chip: &Chip) -> &'static dyn Backend {
    if chip.generation.dialect() == Dialect::Gcn { &Gcn } else { &TeraScale }
}

/// What the input has asked for in vain, and what may keep its object from running.
pub fn warnings(module: &Module, binary: &Binary) -> Vec<Warning> {
    let Binary::TeraScale(object) = binary else { return module.warnings.clone() };
    let warning = |(f, kernel): (&Function, &crate::object::r600::Kernel)| {
        let (needed, most) = (kernel.resources.lds_dwords, object.chip.lds_dwords);
        let message = || format!("this kernel needs {needed} dwords of local memory, and drivers give it {most}");
        (needed > most).then(|| Warning { loc: f.loc, message: message() })
    };
    let own = module.functions.iter().filter(|f| f.is_entry_point()).zip(&object.kernels).filter_map(warning);
    let uses_doubles = |f: &&Function| f.attrs.has(Key::CloverScratch) && f.has_op(|op| is_double(op.code));
    let flushed = module.functions.iter().find(uses_doubles);
    let flushed =
        flushed.map(|f| Warning { loc: f.loc, message: "under Clover the chip flushes f64 denormals".to_owned() });
    module.warnings.iter().cloned().chain(own).chain(flushed).collect()
}

pub fn check_family(f: &Function, dialect: Dialect) -> Result<()> {
    let is_foreign = |op: &&Op| op.code.row().dialect.is_machine() && op.code.row().dialect != dialect;
    match f.ops.ids().map(|op| &f.ops[op]).find(is_foreign) {
        Some(op) => op.loc.fail(format!("'{}' is an op of the other family", op.name())),
        None => Ok(()),
    }
}
