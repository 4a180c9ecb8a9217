//! Joins two LDS accesses from one base. A read moves up to the earlier one, and a write down to the later one.

use super::address_mode;
use crate::ir::*;
use crate::spec::{Chip, OpCode};
use crate::tables::{feature, gcn};
use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

/// How many accesses wait for a partner.
const WINDOW: usize = 8;

/// An access, the bytes of its element, and the two forms that take a pair: the second counts 64 elements at a time.
const FORMS: [(OpCode, u32, [OpCode; 2]); 4] = [
    (gcn::DS_READ_B32, 4, [gcn::DS_READ2_B32, gcn::DS_READ2ST64_B32]),
    (gcn::DS_READ_B64, 8, [gcn::DS_READ2_B64, gcn::DS_READ2ST64_B64]),
    (gcn::DS_WRITE_B32, 4, [gcn::DS_WRITE2_B32, gcn::DS_WRITE2ST64_B32]),
    (gcn::DS_WRITE_B64, 8, [gcn::DS_WRITE2_B64, gcn::DS_WRITE2ST64_B64]),
];

#[derive(Clone, Copy)]
struct Access {
    op: OpId,
    form: usize,
    base: Value,
    offset: u32,
}

/// The instruction for two accesses, what to add to their base, and their offsets from there.
fn joined(a: Access, b: Access) -> Option<(OpCode, u32, [u32; 2])> {
    let (_, bytes, codes) = FORMS[a.form];
    let window = a.offset.min(b.offset) & !(256 * bytes - 1);
    let fits = |(code, unit, start): (OpCode, u32, u32)| {
        let offsets = [a.offset - start, b.offset - start];
        offsets
            .iter()
            .all(|offset| offset % unit == 0 && offset / unit < 256)
            .then(|| (code, start, offsets.map(|offset| offset / unit)))
    };
    let choices = [(codes[0], bytes, 0), (codes[1], 64 * bytes, 0), (codes[0], bytes, window)];
    choices.into_iter().filter(|_| a.form == b.form && a.base == b.base && a.offset != b.offset).find_map(fits)
}

pub fn pair_lds(f: &mut Function, chip: &Chip) {
    let mut renamed = Substitution::default();
    for block in f.all_blocks() {
        let pairs = find_pairs(f, block);
        if pairs.is_empty() {
            continue;
        }
        let (mut b, mut bases) = (Builder::new(f, block), HashMap::new());
        for id in b.refill(block) {
            let Some(pair) = pairs.get(&id) else {
                b.append(id);
                continue;
            };
            let Some(([first, second], (code, start, offsets))) =
                pair.and_then(|pair| Some((pair, joined(pair[0], pair[1])?)))
            else {
                continue;
            };
            let ops = [b.f.ops[first.op], b.f.ops[second.op]];
            b.loc = b.f.ops[id].loc;
            let base = *bases.entry((first.base, start)).or_insert_with(|| match b.f.as_constant(first.base) {
                _ if start == 0 => first.base,
                Some(constant) => b.f.int32((constant as u32).wrapping_add(start)),
                None => b.with_constant(
                    if chip.has(feature::GLOBAL) { gcn::V_ADD_U32 } else { gcn::V_ADD_CO_U32 },
                    first.base,
                    start.into(),
                ),
            });
            let mut operands: SmallVec<[Value; 5]> = smallvec![b.with_constant(gcn::LDS_ADDRESS, base, 0)];
            operands.extend(
                ops.iter().flat_map(|op| &op.operands[1..]).copied().chain(offsets.map(|offset| b.f.int32(offset))),
            );
            let pair = b.op(code, &operands, &[Type::I32; 4][..code.row().results.len()]);
            if ops[0].attrs.0 == ops[1].attrs.0 {
                b.f.ops[pair].attrs = ops[0].attrs;
            }
            ops.iter()
                .flat_map(|op| op.results.iter())
                .zip(b.f.ops[pair].results.iter())
                .for_each(|(old, new)| renamed.insert(old, new));
        }
    }
    f.substitute(&renamed);
}

/// For each access that has a partner: both, if the joined one goes in its place.
fn find_pairs(f: &Function, block: BlockId) -> HashMap<OpId, Option<[Access; 2]>> {
    let (mut waiting, mut pairs) = (Vec::<Access>::new(), HashMap::new());
    for &id in f.blocks[block].ops.iter().filter(|&&op| f.ops[op].code.row().has_effect()) {
        let op = &f.ops[id];
        let form = FORMS.iter().position(|(code, ..)| *code == op.code).filter(|_| !op.is_pinned());
        let access = form.and_then(|form| {
            let mode = address_mode(f, op.operands[0]).filter(|mode| mode.code == gcn::LDS_ADDRESS)?;
            Some(Access { op: id, form, base: mode.operands[0], offset: f.immediate(mode.operands[1]) })
        });
        let partner = access.and_then(|access| waiting.iter().rposition(|&other| joined(other, access).is_some()));
        let partner = partner.map(|index| waiting.remove(index));
        // The joined read is issued at the earlier place, so no write since then may touch the later one's memory either.
        waiting.retain(|other| {
            !f.must_keep_order(&f.ops[other.op], op)
                && (f.space_of(op) != f.space_of(&f.ops[other.op]) || !op.code.row().is(crate::spec::Trait::Writes))
        });
        match (access, partner) {
            (Some(later), Some(earlier)) => {
                let (kept, gone) = if op.results.is_empty() { (later, earlier) } else { (earlier, later) };
                pairs.extend([(kept.op, Some([earlier, later])), (gone.op, None)]);
            }
            _ => waiting.extend(access),
        }
        waiting.drain(..waiting.len().saturating_sub(WINDOW));
    }
    pairs
}
