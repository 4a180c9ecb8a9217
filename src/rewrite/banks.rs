//! On GCN, which unit can run an op, and what it costs to bring its operands there.

use super::node::{Kind, Node};
use crate::analysis::Uniformity;
use crate::isa::gcn::{dwords_of, inline_code, number_width, short_encoding};
use crate::spec::{Chip, Form, Trait};
use egg::{Id, Language};

/// As much as an instruction of the scalar unit, and of the vector unit.
const SCALAR_MOVE: u32 = 3;
const VECTOR_MOVE: u32 = 4;

/// Where a value would be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Home {
    pub level: Uniformity,
    pub is_in_scc: bool,
    /// So many ops read it that a copy in an SGPR is as good as free.
    pub is_popular: bool,
}

impl Home {
    pub const SCALAR: Home = Home { level: Uniformity::Scalar, is_in_scc: false, is_popular: false };
}

/// The home of an op's result, and the cost of the copies that it needs. Nothing if a scalar operand is divergent.
#[inline]
pub fn place<'n>(node: &Node, operand: impl Fn(Id) -> (&'n Node, Home), chip: &Chip) -> Option<(Home, u32)> {
    let row = node.op.row();
    let (mut joined, mut cost, mut bus_is_free) = (Uniformity::Scalar, 0, true);
    for (index, (port, &child)) in row.operands.iter().zip(node.children()).enumerate() {
        let (operand, home) = operand(child);
        joined = joined.max(home.level);
        if port.immediate {
            continue;
        }
        let bits = port.width.resolve(node.widths);
        let is_constant = operand.kind == Kind::Constant;
        if port.scalar || row.form.is_scalar() {
            cost += match (home.level, bits) {
                (Uniformity::Divergent, _) => return None,
                (_, 1) => u32::from(!home.is_in_scc) * SCALAR_MOVE,
                (Uniformity::Uniform, _) => u32::from(dwords_of(bits)) * (VECTOR_MOVE + 1),
                (Uniformity::Scalar, _) => 0,
            };
        } else if bits == 1 {
            cost += u32::from(home.is_in_scc) * SCALAR_MOVE;
        } else if home.level != Uniformity::Scalar || node.children()[..index].contains(&node.children()[index]) {
            continue;
        } else if !row.form.is_valu() {
            // A copy of a constant is often shared.
            cost += u32::from(row.form != Form::Pseudo)
                * if is_constant { 1 } else { u32::from(dwords_of(bits)) * VECTOR_MOVE };
        } else if !is_constant || inline_code(operand.constant_value(), number_width(port), chip).is_none() {
            let takes_mask = row.operands.iter().any(|port| port.width.resolve(node.widths) == 1);
            let had_bus = std::mem::take(&mut bus_is_free) && !takes_mask;
            let fits = had_bus && (!is_constant || short_encoding(row, chip).is_some());
            cost += if fits || had_bus && home.is_popular { 0 } else { SCALAR_MOVE };
        }
    }
    let level = match row.form {
        _ if row.is(Trait::Divergent) => Uniformity::Divergent,
        form if form.is_scalar() || row.results.first().is_some_and(|port| port.scalar) => Uniformity::Scalar,
        form if form.is_vector() => joined.max(Uniformity::Uniform),
        _ => joined,
    };
    Some((
        Home {
            level,
            is_in_scc: row.form.is_salu() && row.result_width().resolve(node.widths) == 1,
            is_popular: false,
        },
        cost,
    ))
}
