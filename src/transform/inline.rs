//! Inlines every call. Callees are structured, so a body is spliced in as it is, at any depth.

use crate::error::Result;
use crate::ir::*;
use crate::tables::generic;

/// Calls of empty functions add no ops, so they are counted too.
const MAX_CALLS: usize = 1_000_000;

pub fn inline(module: &mut Module) -> Result<()> {
    let has_calls = |f: &Function| f.has_op(|op| op.code == generic::CALL);
    for index in 0..module.functions.len() {
        if module.functions[index].is_entry_point() && has_calls(&module.functions[index]) {
            let source = &module.functions[index];
            let mut kernel = source.empty_like(source.ops.len());
            let entry = kernel.entry();
            let params = kernel.params().to_vec();
            let mut inliner =
                Inliner { b: Builder::new(&mut kernel, entry), module, active: Vec::new(), depth: 0, calls: 0 };
            inliner.splice(index, &params)?;
            inliner.b.op(generic::RETURN, &[], &[]);
            module.functions[index] = kernel;
        }
    }
    module.functions.retain(|f| f.is_entry_point());
    Ok(())
}

struct Inliner<'i, 'a> {
    b: Builder<'i, 'a>,
    module: &'i Module<'a>,
    /// The functions being copied, outermost first.
    active: Vec<usize>,
    depth: usize,
    calls: usize,
}

impl<'a> Inliner<'_, 'a> {
    /// Copies a function's body to the end of the current block, and returns what it returns.
    fn splice(&mut self, function: usize, arguments: &[Value]) -> Result<Vec<Value>> {
        let source = &self.module.functions[function];
        if self.active.contains(&function) {
            return self.b.loc.fail(format!("'@{}' is recursive, and a GPU kernel has no call stack", source.name));
        }
        self.active.push(function);
        self.calls += 1;
        let mut copies = source.values.parallel(Value::default());
        source.params().iter().zip(arguments).for_each(|(&param, &argument)| copies[param] = argument);
        let results = self.copy_ops(source, source.entry(), &mut copies)?;
        self.active.pop();
        Ok(results)
    }

    fn copy_ops(
        &mut self,
        source: &Function<'a>,
        block: BlockId,
        copies: &mut Table<Value, Value>,
    ) -> Result<Vec<Value>> {
        self.depth += 1;
        if self.depth > MAX_NESTING || self.calls > MAX_CALLS {
            return self.b.loc.fail(format!("at most {MAX_CALLS} calls can be inlined, nested {MAX_NESTING} deep"));
        }
        self.b.f.check_size(self.b.loc)?;
        let mut returned = Vec::new();
        for op in source.blocks[block].ops.iter().map(|&op| &source.ops[op]) {
            self.b.loc = if op.loc.line == 0 { self.b.loc } else { op.loc };
            let copy = |&value: &Value| {
                source.as_constant(value).map_or(copies[value], |bits| self.b.f.constant(source.ty(value), bits))
            };
            let operands: Vec<Value> = op.operands.iter().map(copy).collect();
            let results = match op.code {
                generic::RETURN => {
                    returned = operands;
                    continue;
                }
                generic::CALL => self.splice(op.attrs.get(Key::Callee).unwrap_or(0) as usize, &operands)?,
                _ => self.copy_op(source, op, &operands, copies)?,
            };
            op.results.iter().zip(results).for_each(|(old, new)| copies[old] = new);
        }
        self.depth -= 1;
        Ok(returned)
    }

    fn copy_op(
        &mut self,
        source: &Function<'a>,
        op: &Op<'a>,
        operands: &[Value],
        copies: &mut Table<Value, Value>,
    ) -> Result<Vec<Value>> {
        let copy = self.b.op(op.code, operands, &source.types_of(op.results.iter()));
        (self.b.f.ops[copy].flags, self.b.f.ops[copy].attrs) = (op.flags, op.attrs);
        let (outer, mut regions) = (self.b.block, Vec::new());
        for &region in op.regions() {
            self.b.block = self.b.f.new_block();
            regions.push(self.b.block);
            for &param in &source.blocks[region].params {
                copies[param] = self.b.f.add_param(self.b.block, source.ty(param));
            }
            self.copy_ops(source, region, copies)?;
        }
        self.b.block = outer;
        self.b.f.set_blocks(copy, &regions);
        Ok(self.b.f.ops[copy].results.iter().collect())
    }
}
