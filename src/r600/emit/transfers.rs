//! Fetches, samples, writes and exports.

use super::*;

impl Emitter<'_, '_> {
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
        self.sources.iter_mut().for_each(|sources| sources.writes.push(op.loc));
        let (kind, base) = (self.f.immediate(op.operands[0]) as u8 % 4, self.f.immediate(op.operands[1]) as u16);
        Export::new(op.code, kind, base, self.swizzle(op))
    }

    fn fetch(&mut self, op: &Op) -> Fetch {
        self.sources.iter_mut().for_each(|sources| sources.fetches.push(op.loc));
        let (f, resources) = (self.f, self.resources);
        let immediate = |index: usize| f.immediate(op.operands[index]);
        let (source, source_channel) = register_address(op).map_or((0, 0), |index| self.place(op.operands[index]));
        let from = |code: OpCode, buffer: u8| Fetch { source, source_channel, ..Fetch::new(code, buffer, &resources) };
        let (first_buffer, first_texture) = first_resources(self.chip);
        // Evergreen leaves the texels of a gather in another order.
        let is_rotated = is_gather(op.code) && self.chip.generation < Generation::CAYMAN;
        let mut fetch = match op.code {
            r600::READ_SCRATCH => from(op.code, 0),
            r600::READ_SCRATCH_AT => Fetch { offset: immediate(0) as u16, ..from(op.code, 0) },
            r600::VTX_READ_RETURN => from(r600::VTX_READ_32, RETURN_BUFFER),
            _ if op.code.row().form == Form::Texture => {
                let (source, selects) = self.swizzle(op);
                let sampling = Sampling { selects, ..Sampling::from_mode(immediate(0)) };
                Fetch { source, sampling, ..from(op.code, first_texture + units_of(immediate(0)).0) }
            }
            r600::VTX_READ_ROW => {
                Fetch { offset: immediate(2) as u16, ..from(op.code, first_buffer | immediate(0) as u8) }
            }
            // All that a shader loads by address is its tables.
            _ if resources.linkage.is_some() => Fetch { offset: immediate(2) as u16, ..from(op.code, TABLE_RESOURCE) },
            _ => Fetch { offset: immediate(2) as u16, ..from(op.code, immediate(0) as u8) },
        };
        for (result, dword) in op
            .results
            .iter()
            .zip(if is_rotated { [1, 2, 0, 3] } else { [0, 1, 2, 3] })
            .filter(|&(result, _)| f.values[result].place.register.is_some())
        {
            let (register, channel) = self.place(result);
            (fetch.register, fetch.selects[channel as usize]) = (register, dword);
        }
        fetch
    }

    pub(super) fn write(&mut self, op: &Op) -> Write {
        self.sources.iter_mut().for_each(|sources| sources.writes.push(op.loc));
        let is_read = is_read_by_export(op, self.chip);
        let write = Write::new(op.code, is_read || op.flags.contains(Flags::ACK), self.chip, &self.resources);
        let data = if is_read {
            ChannelConstraints::from_elem((op.result(), 0), 1)
        } else {
            data_operands(self.f, op, self.chip)
        };
        let channels = data.iter().fold(0, |mask, (_, channel)| mask | 1 << channel);
        Write {
            data: data
                .iter()
                .find(|&&(value, _)| is_in_register(self.f, value))
                .map_or(0, |&(value, _)| self.place(value).0),
            index: register_address(op).map_or(0, |index| self.place(op.operands[index]).0),
            base: if write.indexed { 0 } else { self.f.immediate(op.operands[0]) as u16 },
            channel_mask: if write.kind == r600::MEM_RAT { 0b1111 } else { channels },
            ..write
        }
    }
}
