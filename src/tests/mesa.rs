//! What llc never emits, against the words that Mesa 22.3's r600 compiler prints for the same operations.
//!
//! Only the register numbers are taken from Mesa's instructions. Every other field is as we compile it.

use super::{Bump, compiler, read};
use crate::isa::r600::*;
use crate::spec::OpCode;
use crate::tables::r600;

const KERNEL: &str = "
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %i, i32 %j) {
  %array = alloca [400 x i32], addrspace(5)
  %to = getelementptr i32, ptr addrspace(5) %array, i32 %i
  store i32 %j, ptr addrspace(5) %to
  %from = getelementptr i32, ptr addrspace(5) %array, i32 %j
  %kept = load i32, ptr addrspace(5) %from
  %old = atomicrmw add ptr addrspace(1) %p, i32 %kept monotonic
  %pair = cmpxchg ptr addrspace(1) %p, i32 %old, i32 %i monotonic monotonic
  %found = extractvalue { i32, i1 } %pair, 0
  store i32 %found, ptr addrspace(1) %p
  ret void
}";

fn dwords(chip: &str, cf: Cf) -> Vec<u32> {
    let mut program = Program { cf: vec![cf] };
    program.lay_out();
    program.encode(compiler(chip).chip.unwrap()).as_chunks().0.iter().map(|&dword| u32::from_le_bytes(dword)).collect()
}

#[test]
fn scratch_returning_atomics_and_waits() {
    for (chip, return_fetch) in
        [("cypress", [0x3c04_a040, 0x935f_f000, 0x8_0000]), ("cayman", [0x0004_a040, 0x935f_f000, 0])]
    {
        let crate::object::Binary::TeraScale(object) =
            compiler(chip).compile(&mut read(&Bump::new(), "k.ll", KERNEL).unwrap(), &mut ()).unwrap()
        else {
            panic!()
        };
        let cf = Program::decode(&object.text, object.chip).unwrap().cf;
        let write = |op: OpCode, data, index| {
            let ours = cf.iter().find_map(|cf| {
                if let Cf::Write(write) = cf { Some(*write).filter(|write| write.op == op) } else { None }
            });
            dwords(chip, Cf::Write(Write { data, index, ..ours.unwrap() }))
        };
        // Mesa lists MARK for this write, but leaves the bit out of the word. We set it, as for its RAT writes.
        assert_eq!(write(r600::WRITE_SCRATCH, 1, 3), [0xc180_e000, 0x9400_118f | 1 << 30]);
        assert_eq!(write(r600::RAT_ADD_RTN, 2, 5), [0x0281_6270, 0xd580_f000]);
        assert_eq!(write(r600::RAT_CMPXCHG_INT_RTN, 1, 6), [0x0300_e240, 0xd580_f000]);
        assert_eq!(dwords(chip, cf.iter().find(|cf| cf.op() == r600::WAIT_ACK).unwrap().clone()), [0, 0x8680_0000]);

        let fetch = |op: OpCode, register, source| {
            let fetches = cf.iter().flat_map(|cf| if let Cf::Flow(flow) = cf { &flow.fetches[..] } else { &[] });
            let ours = *fetches.into_iter().find(|fetch| fetch.op == op).unwrap();
            let fetches =
                vec![Fetch { register, source, source_channel: 0, selects: [0, MASKED, MASKED, MASKED], ..ours }];
            dwords(chip, Cf::Flow(Flow { op: r600::TEX, fetches, ..Flow::default() }))[4..7].to_vec()
        };
        assert_eq!(fetch(r600::READ_SCRATCH, 1, 0), [0x0000_1862, 0x189f_f001, 0x18f0_0000]);
        assert_eq!(fetch(r600::VTX_READ_32, 0, 4), return_fetch);
    }
}
