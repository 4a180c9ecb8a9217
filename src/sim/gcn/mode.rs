//! The MODE register.

use crate::object::hsa::{Descriptor, Setting};
use crate::spec::{OpCode, Rounding, Step, Term};
use crate::tables::gcn;
use std::sync::LazyLock;

#[derive(Clone, Copy)]
pub struct Mode(pub u32);

impl Mode {
    pub const KEEPS_WIDE_DENORMALS: u32 = 3 << 6;
    const DX10_CLAMP: u32 = 1 << 8;
    const IEEE: u32 = 1 << 9;

    pub fn of(descriptor: &Descriptor) -> Mode {
        use Setting::*;
        let fields =
            [(RoundF32, 0), (RoundF64, 2), (DenormalsF32, 4), (DenormalsF64, 6), (Dx10Clamp, 8), (IeeeMode, 9)];
        Mode(fields.into_iter().map(|(setting, shift)| descriptor.get(setting) << shift).sum())
    }

    pub fn is_usual(self) -> bool {
        self.0 & 0xcf == Mode::KEEPS_WIDE_DENORMALS
    }

    pub fn flushes(self) -> bool {
        self.0 >> 4 & 3 != 3
    }

    pub fn clamps_nan(self) -> bool {
        self.0 & Mode::DX10_CLAMP != 0
    }

    pub fn is_ieee(self) -> bool {
        self.0 & Mode::IEEE != 0
    }

    pub fn rounding(self, bits: u8) -> Rounding {
        Rounding::from_bits(if bits == 32 { self.0 } else { self.0 >> 2 })
    }
}

/// Whether a signalling NaN wins in this op, which it does in IEEE mode alone.
pub fn heeds_signalling(op: OpCode) -> bool {
    static BY_OP: LazyLock<Vec<bool>> = LazyLock::new(|| {
        // A meaning uses earlier ops alone.
        OpCode::all().fold(Vec::new(), |mut heeds, op| {
            let does = |step: &Step| matches!(step.term, Term::Apply(inner, ..) if heeds[inner.index()]);
            heeds.push(op == gcn::IEEE || op.row().steps.iter().any(does));
            heeds
        })
    });
    BY_OP[op.index()]
}
