//! Decodes the instructions whose operands are all plain words, which most are. rspirv searches its grammar twice for each
//! instruction, and allocates for each operand.

use hashbrown::HashSet;
use rspirv::dr::{Instruction, Operand};
use rspirv::grammar::{self, INSTRUCTION_TABLE, OperandKind, OperandQuantifier};
use rspirv::spirv::{Op, SelectionControl, StorageClass, Word};

/// Those of SPIR-V's core are below this.
const OPCODES: usize = 512;

pub struct Decoder {
    classes: [Option<&'static grammar::Instruction<'static>>; OPCODES],
    /// rspirv must see the values of these types, to know how long the literals of a `switch` on them are.
    long_types: HashSet<Word>,
}

impl Decoder {
    pub fn new() -> Self {
        let mut classes = [None; OPCODES];
        for class in INSTRUCTION_TABLE.iter().take_while(|class| (class.opcode as usize) < OPCODES) {
            classes[class.opcode as usize].get_or_insert(class);
        }
        Decoder { classes, long_types: HashSet::new() }
    }

    /// Nothing if it is for rspirv to decode, or to refuse.
    pub fn decode(&mut self, words: &[Word]) -> Option<Instruction> {
        let (&first, mut rest) = words.split_first().filter(|&(&first, _)| first >> 16 != 0)?;
        let class = (*self.classes.get(first as usize & 0xffff)?)?;
        if let Op::TypeInt | Op::TypeFloat = class.opcode {
            self.long_types.extend(rest.first().filter(|_| !matches!(rest.get(1), Some(16 | 32))));
            return None;
        }
        let mut instruction = Instruction { class, result_type: None, result_id: None, operands: Vec::new() };
        for operand in class.operands {
            let count = match operand.quantifier {
                OperandQuantifier::One => 1,
                OperandQuantifier::ZeroOrOne => rest.len().min(1),
                OperandQuantifier::ZeroOrMore => rest.len(),
            };
            for &word in rest.split_off(..count)? {
                match operand.kind {
                    OperandKind::IdResultType if self.long_types.contains(&word) => return None,
                    OperandKind::IdResultType => instruction.result_type = Some(word),
                    OperandKind::IdResult => instruction.result_id = Some(word),
                    OperandKind::IdRef => instruction.operands.push(Operand::IdRef(word)),
                    OperandKind::LiteralInteger => instruction.operands.push(Operand::LiteralBit32(word)),
                    OperandKind::StorageClass => {
                        instruction.operands.push(Operand::StorageClass(StorageClass::from_u32(word)?))
                    }
                    OperandKind::SelectionControl => {
                        instruction.operands.push(Operand::SelectionControl(SelectionControl::from_bits(word)?))
                    }
                    _ => return None,
                }
            }
        }
        rest.is_empty().then_some(instruction)
    }
}
