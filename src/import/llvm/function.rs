//! A function's header, blocks and phis.

use super::Reader;
use super::names::Name;
use super::operands::Scope;
use super::types::{Ty, starts_type};
use super::variables::binding_of;
use crate::abi::pointer_type;
use crate::error::Result;
use crate::ir::*;
use crate::spec::{Rounding, Space};
use crate::tables::generic;
use hashbrown::HashMap;
use smallvec::SmallVec;

/// The IR values of one LLVM value.
pub type Parts = SmallVec<[Value; 4]>;

/// Tables start with room for a function's lines, but for no more than this.
const MAX_FIRST_SIZE: u32 = 1 << 18;

pub struct FunctionReader<'r, 't, 'a> {
    pub r: &'r mut Reader<'t, 'a>,
    pub b: Builder<'r, 'a>,
    /// The block of the label being read. `b.block` differs once an instruction has needed blocks of its own.
    pub label: BlockId,
    pub scope: Scope<'t>,
    /// What stands for a value from here on, since something has been assumed of it.
    pub narrowed: Substitution,
    pub addresses: HashMap<u32, Value>,
    /// What the phis of a block receive from each predecessor.
    incoming: HashMap<(BlockId, BlockId), Parts>,
    /// The branches that still lack those arguments, with their labels.
    branches: Vec<(OpId, BlockId)>,
    /// The mode for f32, and that for f16 and f64, at the instruction being read.
    pub rounding: [Rounding; 2],
    /// For an `alloca` that names no address space, its flat pointer.
    pub flat_variables: HashMap<Value, Value>,
    /// For such a pointer, and one made from it by `getelementptr`, the same as a private one.
    pub private_pointers: HashMap<Value, Value>,
    is_refused: bool,
    /// The first string among the arguments of the call at hand.
    pub metadata_argument: Option<&'t str>,
}

/// What a parameter's or an argument's attributes say.
#[derive(Default)]
pub struct Passing<'a> {
    pub align: Option<u32>,
    pub no_alias: bool,
    pub no_undef: bool,
    /// What the function does at most with the memory, in the words of the metadata note.
    pub access: Option<&'static str>,
    pub by_value: Option<Ty<'a>>,
    pub by_reference: Option<Ty<'a>>,
    /// What stands in the brackets of `range`.
    pub range: Option<&'a str>,
}

pub fn read<'a>(r: &mut Reader<'_, 'a>, lines: u32) -> Result<Function<'a>> {
    let size = lines.min(MAX_FIRST_SIZE) as usize + 32;
    let mut f = Function::new(r.arena, "", r.locate_line(), size + size / 2);
    let (entry, first) = (f.entry(), f.new_block());
    let mut reader = FunctionReader {
        r,
        b: Builder::new(&mut f, entry),
        label: first,
        scope: Scope::new(size),
        narrowed: Substitution::default(),
        addresses: HashMap::new(),
        incoming: HashMap::new(),
        branches: Vec::new(),
        rounding: Default::default(),
        flat_variables: HashMap::new(),
        private_pointers: HashMap::new(),
        is_refused: false,
        metadata_argument: None,
    };
    reader.header()?;
    let first = match reader.body() {
        // What follows an error may fail because of it.
        _ if reader.is_refused => return Ok(f),
        first => first?,
    };
    // The entry block holds the constants that are ops, which a phi in any block may need.
    reader.b.block = entry;
    reader.b.branch(first, &[]);
    reader.finish()?;
    Ok(f)
}

impl<'t, 'a> FunctionReader<'_, 't, 'a> {
    /// Skips to a result type, past linkage, conventions and attributes.
    pub fn skip_to_type(&mut self) -> Result<()> {
        while !starts_type(self.r.s.peek(), self.r.s.peek_word()) {
            if !self.r.s.on_same_line() || self.r.s.peek() == b'@' {
                return Err(self.r.s.expected("a result type"));
            }
            self.r.s.skip_brackets()?;
        }
        Ok(())
    }

    /// The attributes between a type and its value. They end at the last word or bracket before a comma.
    #[inline]
    pub fn passing(&mut self, has_value: bool) -> Result<Passing<'a>> {
        if self.r.s.peek().is_ascii_lowercase() { self.passing_attributes(has_value) } else { Ok(Passing::default()) }
    }

    fn passing_attributes(&mut self, has_value: bool) -> Result<Passing<'a>> {
        let mut passing = Passing::default();
        while self.r.s.peek().is_ascii_lowercase() {
            let mut ahead = self.r.s;
            let word = ahead.word();
            let is_value = matches!(
                word,
                "getelementptr" | "bitcast" | "addrspacecast" | "inttoptr" | "ptrtoint" | "splat" | "add" | "sub"
            );
            if has_value && (is_value || matches!(ahead.peek(), b',' | b')')) {
                break;
            }
            self.r.s = ahead;
            match word {
                "align" => passing.align = Some(self.r.s.number()?),
                "noundef" => passing.no_undef = true,
                "noalias" => passing.no_alias = true,
                "readonly" | "readnone" => passing.access = Some("read_only"),
                "writeonly" => passing.access = Some("write_only"),
                "byval" | "byref" => {
                    self.r.s.expect(b'(')?;
                    *if word == "byval" { &mut passing.by_value } else { &mut passing.by_reference } =
                        Some(self.r.ty()?);
                    self.r.s.expect(b')')?;
                }
                "range" if !has_value => {
                    passing.range =
                        self.r.s.rest_of_line().split_once(')').map(|(ends, _)| &*self.r.arena.alloc_str(ends));
                    self.r.s.skip_brackets()?;
                }
                _ if self.r.s.peek() == b'(' => self.r.s.skip_brackets()?,
                _ => {}
            }
        }
        Ok(passing)
    }

    fn header(&mut self) -> Result<()> {
        let line = self.r.s.rest_of_code();
        let prefix = line.split('@').next().unwrap_or(line);
        let is_kernel = prefix.split_whitespace().any(super::is_kernel_convention);
        self.b.f.kind = if is_kernel { FunctionKind::Kernel } else { FunctionKind::Helper };
        if self.r.attachment(line, "!kernel_arg_base_type").is_some_and(|types| types.contains("!\"image")) {
            return self.b.loc.fail("image arguments are not supported");
        }
        self.r.s.word();
        self.skip_to_type()?;
        let result = self.r.ty()?;
        self.b.f.result_types = self.r.leaves(result)?.into_iter().map(|(ty, _)| ty).collect();
        self.b.f.name = self.r.arena.alloc_str(&self.r.s.name(b'@')?);
        self.r.s.expect(b'(')?;
        let mut first = true;
        while self.r.s.more(b')', &mut first)? {
            self.parameter()?;
        }
        if self.r.is_gcn
            && self.b.f.is_entry_point()
            && prefix.split_whitespace().any(|word| binding_of(word) == Some(Binding::Weak))
        {
            self.b.f.set_attr(Key::Binding, Binding::Weak as u32);
        }
        self.r.describe_function(self.b.f)?;
        self.r.s.expect(b'{')
    }

    fn parameter(&mut self) -> Result<()> {
        let (loc, ty, passing) = (self.r.s.loc(), self.r.ty()?, self.passing(false)?);
        let name = if self.r.s.peek() == b'%' { Some(self.r.s.name(b'%')?) } else { None };
        let (entry, is_kernel) = (self.b.f.entry(), self.b.f.is_entry_point());
        let is_aggregate = is_kernel && ty.as_type().is_none();
        let copied = passing.by_value.or(passing.by_reference.filter(|_| is_kernel)).or(is_aggregate.then_some(ty));
        let mut attrs = SmallVec::<[_; 5]>::new();
        if let Some(copied) = copied {
            attrs.extend([
                (Key::ByValue, copied.size() as u32),
                (Key::Align, passing.align.unwrap_or(copied.align() as u32)),
            ]);
        } else if let (Ty::Pointer(_, number), true) = (ty, is_kernel) {
            attrs.push((Key::Space, self.r.space(number, loc)? as u32));
            attrs.extend(passing.no_alias.then_some((Key::NoAlias, 1)));
            attrs.extend(passing.align.filter(|_| self.r.is_gcn && number == 3).map(|align| (Key::Align, align)));
            // Another parameter could reach the same memory.
            let access = passing.access.filter(|_| self.r.is_gcn && passing.no_alias);
            attrs.extend(access.map(|access| (Key::ActualAccess, self.r.module.add_text(self.r.arena, access))));
        }
        if let Some(name) = name.as_ref().filter(|name| self.r.is_gcn && is_kernel && name.parse::<u32>().is_err()) {
            attrs.push((Key::Name, self.r.module.add_text(self.r.arena, name)));
        }
        let leaves = if is_kernel && copied.is_some() {
            smallvec::smallvec![(pointer_type(Space::Constant, self.r.is_gcn), 0)]
        } else {
            self.r.leaves(ty)?
        };
        let mut parts: Parts = leaves.iter().map(|&(ty, _)| self.b.f.add_param(entry, ty)).collect();
        let attrs = Attrs(self.r.arena.alloc_slice_copy(&attrs));
        self.b.f.param_attrs.extend(parts.iter().map(|_| attrs));
        if is_aggregate {
            parts = self.load(ty, parts[0], Space::Constant, attrs.align(), Flags::empty())?;
        } else if let (Some(copied), Ty::Pointer(_, 5), true) = (copied, ty, is_kernel) {
            parts[0] = self.private_copy(parts[0], Space::Constant, copied, attrs.align());
        } else if let ([value], Some(ends)) = (&mut parts[..], passing.range) {
            *value = self.with_range(*value, ends, passing.no_undef);
        }
        self.define(name.map(Name::new), &parts, loc)
    }

    /// Returns the first block.
    fn body(&mut self) -> Result<BlockId> {
        let mut first = None;
        while !self.r.s.eat(b'}') {
            let (loc, mut ahead) = (self.r.s.loc(), self.r.s);
            let may_be_label = ahead.peek() == b'"' || !ahead.peek_word().is_empty();
            let name = may_be_label.then(|| ahead.bare_name().ok()).flatten().filter(|_| ahead.eat(b':'));
            if name.is_some() {
                self.r.s = ahead;
            }
            self.label = self.define_label(name.map(Name::new), loc)?;
            self.start_block(self.label);
            first = first.or(Some(self.label));
            while !self.instruction_or_refusal()? {}
        }
        first.ok_or_else(|| self.b.f.loc.error("a function needs a block"))
    }

    /// An instruction that is refused takes up one line. What uses its result can still be read.
    fn instruction_or_refusal(&mut self) -> Result<bool> {
        let start = self.r.s;
        self.instruction().or_else(|error| {
            let goes_on = !start.rest_of_line().trim_end().ends_with(['}', '[']) && !start.at_end();
            if !goes_on
                || ["br", "switch", "ret", "unreachable", "invoke", "callbr", "indirectbr", ""]
                    .contains(&start.peek_word())
                    && start.peek() != b'%'
            {
                return Err(error);
            }
            self.b.f.check_size(self.b.loc)?;
            self.r.refuse(error, self.b.loc);
            (self.r.s, self.is_refused) = (start, true);
            self.r.s.skip_line();
            Ok(false)
        })
    }

    pub fn start_block(&mut self, block: BlockId) {
        self.b.f.body.push(block);
        self.b.block = block;
    }

    /// A branch whose arguments come from the phis of its targets.
    pub fn jump(&mut self, condition: Option<Value>, targets: &[BlockId]) {
        let op = self.b.op(if condition.is_some() { generic::COND_BR } else { generic::BR }, condition.as_slice(), &[]);
        self.b.f.set_blocks(op, targets);
        self.branches.push((op, self.label));
    }

    pub fn phi(&mut self, ty: Ty) -> Result<Parts> {
        let earlier = self.b.f.blocks[self.label].params.len();
        let parts = self.r.leaves(ty)?.iter().map(|&(ty, _)| self.b.f.add_param(self.label, ty)).collect();
        loop {
            self.r.s.expect(b'[')?;
            let values = self.parts(ty)?;
            self.r.s.expect(b',')?;
            let from = self.target()?;
            self.r.s.expect(b']')?;
            // A switch's cases list their common predecessor more than once.
            let arguments = self.incoming.entry((self.label, from)).or_default();
            if arguments.len() == earlier {
                arguments.extend_from_slice(&values);
            }
            let mut ahead = self.r.s;
            if !ahead.eat(b',') || ahead.peek() != b'[' {
                return Ok(parts);
            }
            self.r.s = ahead;
        }
    }

    fn finish(&mut self) -> Result<()> {
        self.scope.check_all_defined()?;
        let (f, mut operands) = (&mut *self.b.f, Vec::new());
        for &(branch, from) in &self.branches {
            operands.clear();
            operands.extend(f.ops[branch].operands);
            for &target in f.ops[branch].blocks {
                let arguments = self.incoming.get(&(target, from)).map_or(&[][..], Parts::as_slice);
                if arguments.len() != f.blocks[target].params.len() {
                    return f.ops[branch].loc.fail("a phi in this branch's target has no value for it");
                }
                operands.extend(arguments);
            }
            f.set_operands(branch, &operands);
        }
        let cfg = Cfg::new(f);
        f.body.retain(|&block| cfg.reaches(block));
        f.substitute(&self.scope.forward);
        Ok(())
    }
}
