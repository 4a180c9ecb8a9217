//! Fetches, samples, writes and exports.

use super::*;

impl Emitter<'_, '_> {
    fn last_scratch_element(&self) -> u16 {
        (self.resources.scratch_dwords / 4).clamp(1, MAX_SCRATCH_ARRAY) as u16 - 1
    }

    /// Before Evergreen, vertex fetches and samples need clauses of their own.
    pub(super) fn fetch_clauses(&mut self, block: BlockId) {
        let (f, start) = (self.f, self.cf.len());
        for op in f.blocks[block].ops.iter().map(|&op| &f.ops[op]) {
            if is_read_by_export(op, self.chip) {
                let read = self.write(op);
                self.cf.push(Cf::Write(read));
                continue;
            }
            let is_apart = op.code.row().form != Form::Texture && self.chip.has(feature::DX10_ONLY);
            let (kind, fetch) = (if is_apart { r600::VTX } else { r600::TEX }, self.fetch(op));
            let room = max_fetch_clause(self.chip) - if op.code == r600::TEX_SET_GRADIENTS_H { 2 } else { 0 };
            match self.cf[start..].last_mut() {
                Some(Cf::Flow(clause)) if clause.op == kind && clause.fetches.len() < room => {
                    clause.fetches.push(fetch)
                }
                _ => self.cf.push(Cf::Flow(Flow { op: kind, barrier: true, fetches: vec![fetch], ..Flow::default() })),
            }
        }
    }

    /// The register of an export's or a sample's operands, and a select for each.
    fn swizzle(&mut self, op: &Op) -> (u8, [u8; 4]) {
        let (mut register, mut selects) = (0, [SELECT_ZERO; 4]);
        for (select, &value) in selects.iter_mut().zip(swizzled_operands(op).unwrap_or_default()) {
            match constant_select(self.f, op, value) {
                Some(constant) => *select = constant,
                None => (register, *select) = self.place(value),
            }
        }
        (register, selects)
    }

    pub(super) fn export(&mut self, op: &Op) -> Export {
        let (register, selects) = self.swizzle(op);
        let (kind, base) = (self.f.immediate(op.operands[0]) as u8 % 4, self.f.immediate(op.operands[1]) as u16);
        Export { op: op.code, kind, base, register, selects, element_size: 3, barrier: true, ..Export::default() }
    }

    fn sample(&mut self, op: &Op, destination: Fetch) -> Fetch {
        let ((source, selects), how) = (self.swizzle(op), self.f.immediate(op.operands[0]));
        let sampling = Sampling { selects, ..Sampling::from_mode(how) };
        Fetch { source, buffer: FIRST_TEXTURE_RESOURCE + sampling.sampler, sampling, number_format: 0, ..destination }
    }

    fn fetch(&mut self, op: &Op) -> Fetch {
        let (source, source_channel) = register_address(op).map_or((0, 0), |index| self.place(op.operands[index]));
        let mut fetch =
            Fetch { op: op.code, source, source_channel, selects: [MASKED; 4], number_format: 1, ..Fetch::default() };
        let f = self.f;
        for (result, dword) in
            op.results.iter().zip(0..).filter(|&(result, _)| f.values[result].place.register.is_some())
        {
            let (register, channel) = self.place(result);
            (fetch.register, fetch.selects[channel as usize]) = (register, dword);
        }
        let immediate = |index: usize| f.immediate(op.operands[index]);
        let vertex_fetch =
            Fetch { fetch_type: 2, mega_fetch: true, mega_fetch_count: 4 * op.results.len() as u8, ..fetch };
        match op.code {
            r600::READ_SCRATCH | r600::READ_SCRATCH_AT => {
                let offset = if op.code == r600::READ_SCRATCH_AT { immediate(0) as u16 } else { 0 };
                Fetch { offset, element_size: 3, uncached: true, array_size: self.last_scratch_element(), ..fetch }
            }
            _ if op.code.row().form == Form::Texture => self.sample(op, fetch),
            // A float format passes any bits through unchanged.
            r600::VTX_READ_ROW => Fetch {
                buffer: immediate(0) as u8,
                offset: immediate(2) as u16,
                number_format: 2,
                is_signed: true,
                ..vertex_fetch
            },
            r600::VTX_READ_RETURN => Fetch {
                op: r600::VTX_READ_32,
                buffer: RETURN_BUFFER,
                no_zero_clamp: true,
                mega_fetch_count: 15,
                ..vertex_fetch
            },
            _ => Fetch { buffer: immediate(0) as u8, offset: immediate(2) as u16, ..vertex_fetch },
        }
    }

    pub(super) fn write(&mut self, op: &Op) -> Write {
        let (row, is_acknowledged) = (op.code.row(), op.flags.contains(Flags::ACK));
        let is_read = is_read_by_export(op, self.chip);
        let data = if is_read { Seats::from_elem((op.result(), 0), 1) } else { data_operands(self.f, op, self.chip) };
        let write = Write {
            kind: r600::MEM_RAT_CACHELESS,
            op: op.code,
            indexed: register_address(op).is_some(),
            acknowledged: is_acknowledged || is_read,
            mark: is_acknowledged && !self.chip.has(feature::DX10_ONLY),
            data: data
                .iter()
                .find(|&&(value, _)| is_in_register(self.f, value))
                .map_or(0, |&(value, _)| self.place(value).0),
            index: register_address(op).map_or(0, |index| self.place(op.operands[index]).0),
            channel_mask: data.iter().fold(0, |mask, (_, channel)| mask | 1 << channel),
            barrier: true,
            ..Write::default()
        };
        match (op.code, row.is(Trait::Reads)) {
            (r600::WRITE_SCRATCH | r600::READ_SCRATCH, _) => {
                Write { kind: r600::MEM_SCRATCH, element_size: 3, array_size: self.last_scratch_element(), ..write }
            }
            (r600::WRITE_SCRATCH_AT | r600::READ_SCRATCH_AT, _) => Write {
                kind: r600::MEM_SCRATCH,
                element_size: 3,
                base: self.f.immediate(op.operands[0]) as u16,
                ..write
            },
            (_, true) => Write { kind: r600::MEM_RAT, channel_mask: 0b1111, ..write },
            _ => write,
        }
    }
}
