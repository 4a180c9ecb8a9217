//! An object as assembly: its tables, and each program under a directive with its register values.

use super::*;
use crate::abi::shader::Linkage;
use crate::isa::encoding_comment;
use crate::isa::r600::Program;
use crate::syntax::symbol;

const TABLE_ROW: usize = 32;

impl Object {
    pub fn disassemble(&self, shows_encoding: bool) -> Result<String, String> {
        let mut lines = vec![format!(".chip {}", self.chip.name)];
        let tables = self.tables();
        for (offset, row) in (0..).step_by(TABLE_ROW).zip(tables.chunks(TABLE_ROW)) {
            // The last row says where the tables end.
            if row.iter().any(|&byte| byte != 0) || offset + TABLE_ROW >= tables.len() {
                let dwords = row.as_chunks().0.iter().map(|&dword| format!(" {:#010x}", u32::from_le_bytes(dword)));
                lines.push(format!(".table {offset}:{}", String::from_iter(dwords)));
            }
        }
        for kernel in &self.kernels {
            let (name, code) = (symbol(&kernel.name), &self.text[kernel.code.clone()]);
            let program = Program::decode(code, self.chip).map_err(|reason| format!("{name}: {reason}"))?;
            lines.push(directive(&name, kernel.resources));
            let mut last = None;
            for (text, words) in program.lines(self.chip) {
                let source = self.lines.at(kernel.code.start + 8 * words.start);
                if std::mem::replace(&mut last, source) != source {
                    lines.extend(source.map(|source| format!("; {source}")));
                }
                lines.push(match shows_encoding {
                    true => format!("{text:<64}{}", encoding_comment(&code[8 * words.start..8 * words.end])),
                    false => text,
                });
            }
        }
        Ok(lines.join("\n") + "\n")
    }
}

fn directive(name: &str, resources: Resources) -> String {
    let Resources {
        registers,
        stack_size,
        lds_dwords,
        scratch_dwords,
        dx10_clamp,
        kills,
        uniform_registers,
        double_denormals,
        linkage,
    } = resources;
    let kind = linkage.map_or("kernel", |linkage| linkage.stage.name());
    let mut text = format!(
        "\n.{kind} {name} registers={registers} stack={stack_size} lds_dwords={lds_dwords} scratch_dwords={scratch_dwords}"
    );
    text.extend(linkage.iter().flat_map(Linkage::masks).map(|(key, mask)| format!(" {}={mask:#x}", key.name())));
    let flags = [
        (dx10_clamp, " dx10_clamp"),
        (kills, " kills"),
        (uniform_registers, " uniform_registers"),
        (double_denormals, " double_denormals"),
    ];
    text.extend(flags.into_iter().filter_map(|(is_set, name)| is_set.then_some(name)));
    text
}
