//! Once all symbols are known: the variables, the relocations and the kernels.

use super::*;
use crate::error::{Loc, Result, Warning};
use crate::ir::Binding;
use hashbrown::HashMap;

impl Reader {
    pub(super) fn finish(mut self, file: Loc) -> Result<(CodeObject, Vec<Warning>)> {
        let variables = self.add_variables(file);
        self.apply_fixups(&variables)?;
        self.add_kernels(file)?;
        self.object.printf_formats = self.metadata.map(|metadata| metadata.printf).unwrap_or_default();
        Ok((self.object, self.warnings))
    }

    /// Returns the index of each, by its name.
    fn add_variables(&mut self, file: Loc) -> HashMap<String, usize> {
        let (object, mut variables) = (&mut self.object, HashMap::new());
        let is_kernel = |name: &str| self.descriptors.iter().any(|(own, ..)| own == name);
        for name in self.names.iter().filter(|name| !name.starts_with(".L") && !is_kernel(name)) {
            let Symbol { place, mut linkage, size, is_object } = self.symbols[name];
            let place = match place {
                Some((Some(section), offset)) if is_object || linkage.binding != Binding::Local => {
                    Some((section, offset))
                }
                Some((None, _)) if linkage.binding != Binding::Local => {
                    self.warnings
                        .push(Warning { loc: file, message: format!("'{name}' is no kernel, and gets no symbol") });
                    continue;
                }
                Some(_) => continue,
                None => None,
            };
            if place.is_none() && linkage.binding == Binding::Local {
                linkage.binding = Binding::Global;
            }
            variables.insert(name.clone(), object.variables.len());
            object.variables.push(Variable { name: name.clone(), linkage, place, size: size.unwrap_or(0) });
        }
        variables
    }

    fn apply_fixups(&mut self, variables: &HashMap<String, usize>) -> Result<()> {
        let object = &mut self.object;
        for Fixup { place: (section, offset), kind, symbol, addend, loc } in self.fixups.drain(..) {
            let (target, start) = match (variables.get(&symbol), self.symbols[&symbol].place) {
                (Some(&index), _) if kind.is_some() => (Target::Variable(index), 0),
                (_, Some((own, start))) => (own.map_or(Target::Text, Target::Section), start as i64),
                _ => return loc.fail(format!("'{symbol}' is not defined")),
            };
            let Some(kind) = kind else {
                let dwords = i16::try_from((start - offset as i64 - 4) / 4).ok().filter(|_| target == Target::Text);
                let dwords = dwords.ok_or_else(|| loc.error(format!("this branch cannot reach '{symbol}'")))?;
                object.text[offset as usize..][..2].copy_from_slice(&dwords.to_le_bytes());
                continue;
            };
            let relocation = Relocation { offset, kind, target, addend: start.wrapping_add(addend) };
            match (section, kind) {
                (Some(index), _) => object.sections[index].relocations.push(relocation),
                (None, RelocationKind::Absolute) => return loc.fail("the text cannot hold an address"),
                (None, _) => object.references.push(relocation),
            }
        }
        Ok(())
    }

    fn add_kernels(&mut self, file: Loc) -> Result<()> {
        let object = &mut self.object;
        let mut described = self.metadata.as_mut().map(|all| std::mem::take(&mut all.kernels)).unwrap_or_default();
        for (name, descriptor, loc) in self.descriptors.drain(..) {
            let found = self
                .symbols
                .get(&name)
                .and_then(|symbol| Some((symbol, symbol.place.filter(|own| own.0.is_none())?.1 as usize)));
            let found = found.filter(|(_, start)| start.is_multiple_of(CODE_ALIGN) && *start < object.text.len());
            let (symbol, start) =
                found.ok_or_else(|| loc.error(format!("'{name}' must be a label of code, after '.p2align 8'")))?;
            let own = described.iter().position(|kernel| kernel.symbol == format!("{name}.kd"));
            let metadata = described
                .remove(own.ok_or_else(|| loc.error(format!("no kernel of the metadata has the symbol '{name}.kd'")))?);
            if metadata.name != name {
                return loc
                    .fail(format!("the metadata calls '{name}' '{}', and must use the label's name", metadata.name));
            }
            let end = symbol.size.map_or(object.text.len(), |size| object.text.len().min(start + size as usize));
            object.kernels.push(Kernel {
                code: start..end,
                instructions: None,
                descriptor,
                metadata,
                linkage: symbol.linkage,
            });
        }
        if let Some(kernel) = described.first() {
            return file.fail(format!("'{}' has metadata, and no '.amdhsa_kernel'", kernel.name));
        }
        Ok(())
    }
}
