//! Every row of GCN's tables, in each of its encodings and on each generation.

use crate::isa::gcn::{Field::*, *};
use crate::spec::{Chip, Class, Form, OpCode, Trait};
use crate::tables::find_chip;
use std::io::Write;
use std::process::Command;

const CHIPS: [&str; 5] = ["tahiti", "hawaii", "gfx803", "gfx900", "gfx906"];

/// An instruction with other registers in each field, so that two fields cannot be confused.
fn sample(mut instruction: Instruction) -> Instruction {
    let (row, encoding) = (instruction.row(), instruction.encoding);
    let is_mask = |port: &crate::spec::Port| port.width.fixed() == 1;
    let bank = |is_scalar: bool| if is_scalar || !row.form.is_vector() { 0 } else { u32::from(FIRST_VGPR) };
    if let Some(port) = row.results.first().filter(|port| !is_mask(port) || encoding == Encoding::Vop3) {
        instruction[if encoding == Encoding::Mubuf { Data0 } else { Dst }] = 16 + bank(port.scalar || is_mask(port));
    }
    if instruction.is_memory() {
        let data = row.operands.iter().filter(|port| !port.immediate && !["at", "old"].contains(&port.name));
        let first = if encoding == Encoding::Smem { Dst } else { Data0 };
        data.zip([(first, 16), (Data1, 24)]).for_each(|(_, (field, number))| instruction[field] = number + bank(false));
        let is_returning = row.returns_by_bit() && row.plain.is_some();
        if instruction.address() == [None; 3] {
            return instruction.with(Gds, row.name.contains("gws"));
        }
        let instruction = instruction.with(Address, 4 + FIRST_VGPR).with(Glc, is_returning);
        return match encoding {
            Encoding::Smem => instruction.with(Base, 4u32).with(IsImmediate, true).with(Offset, 12u32),
            Encoding::Ds => {
                let is_global = row.name.contains("gws") || row.name.contains("ordered");
                instruction.with(Offset, 0x304u32).with(Gds, is_global)
            }
            Encoding::Scratch => instruction.with(Base, NO_BASE).with(Offset, 20u32),
            Encoding::Mubuf => {
                instruction.with(Offen, true).with(Base, 8u32).with(ScalarOffset, 3u32).with(Offset, 20u32)
            }
            Encoding::Global => instruction.with(Base, 8u32).with(Offset, -20i32 as u32),
            _ => instruction,
        };
    }
    let (mut fields, last) = (SOURCES.into_iter().zip([4, 8, 12]), row.operands.len().wrapping_sub(1));
    for (index, port) in row.operands.iter().enumerate() {
        let is_implicit = is_mask(port) && (encoding != Encoding::Vop3 || index == 3)
            || row.is(Trait::SavesExec) && index == last
            || row.is(Trait::Tied) && index == if row.form.is_salu() { 0 } else { last };
        match port.name {
            _ if port.immediate => {
                (instruction[Offset], instruction[Literal]) =
                    (3, if port.class == Class::Half { 0x5678 } else { 0x1234_5678 })
            }
            _ if row.form == Form::Sopk => instruction[Dst] = 16,
            _ if is_implicit => {}
            "lane" => instruction[Src1] = (ZERO + 5).into(),
            _ => fields
                .next()
                .into_iter()
                .for_each(|(field, number)| instruction[field] = number + bank(port.scalar || is_mask(port))),
        }
    }
    instruction[FlagDst] = if encoding == Encoding::Vop3 && row.flag.is_some() { 20 } else { 0 };
    if instruction.is_dpp {
        instruction[Dpp] = 0x5a_0000 | BOUND_CTRL | (u32::from(instruction.op.0) % 15 + 0x111);
    }
    instruction
}

fn samples(chip: &Chip) -> Vec<Instruction> {
    OpCode::all().flat_map(|op| blanks(op, chip)).map(sample).collect()
}

fn bytes(instruction: &Instruction, chip: &Chip) -> Vec<u8> {
    let mut bytes = Vec::new();
    instruction.encode(chip, &mut bytes);
    bytes
}

#[test]
fn every_row_decodes_as_itself() {
    for chip in CHIPS.map(|name| find_chip(name).unwrap()) {
        for instruction in samples(chip) {
            let decoded = Program::decode(&bytes(&instruction, chip), chip).unwrap().instructions;
            assert_eq!(
                Vec::from_iter(decoded.iter().map(|one| print(one, chip, None))),
                [print(&instruction, chip, None)]
            );
        }
    }
}

#[test]
fn every_row_is_read_from_its_text() {
    for chip in CHIPS.map(|name| find_chip(name).unwrap()) {
        let assembler = Assembler::new(chip);
        for instruction in samples(chip) {
            let text = print_with_label(&instruction, chip);
            let read = assembler.parse(&text).unwrap_or_else(|reason| panic!("{text}: {reason}"));
            assert_eq!(bytes(&read, chip), bytes(&instruction, chip), "{text}");
        }
    }
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn every_row_agrees_with_llvm_mc() {
    for chip in CHIPS.map(|name| find_chip(name).unwrap()) {
        let (samples, mut file) = (samples(chip), tempfile::NamedTempFile::new().unwrap());
        samples.iter().for_each(|instruction| writeln!(file, "{}", print(instruction, chip, None)).unwrap());
        let flags = ["-triple=amdgcn", &format!("-mcpu={}", chip.name), "-show-encoding"];
        let output =
            Command::new("llvm-mc-22").args(flags).arg(file.path()).output().expect("llvm-mc-22 is not installed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let listing = String::from_utf8(output.stdout).unwrap();
        let theirs =
            Vec::from_iter(listing.lines().filter_map(|line| line.split_once("encoding: ")).map(|(_, bytes)| bytes));
        assert!(theirs.len() == samples.len() && samples.len() > 500);
        for (instruction, theirs) in samples.iter().zip(theirs) {
            let ours = Vec::from_iter(bytes(instruction, chip).iter().map(|byte| format!("{byte:#04x}"))).join(",");
            assert_eq!(format!("[{ours}]"), theirs, "{} on {}", print(instruction, chip, None), chip.name);
        }
    }
}
