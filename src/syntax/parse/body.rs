//! A function's blocks, values and ops. In the custom form, an op's operands start on the line of its name.

use super::attributes::literal;
use super::*;

/// A value or block, and where it was first used if it has not been defined yet.
type Named<T> = (T, Option<Loc>);

pub(super) struct BodyParser<'p, 't, 'a> {
    pub p: &'p mut Parser<'t, 'a>,
    pub f: Function<'a>,
    names: HashMap<Cow<'t, str>, Named<Value>>,
    /// The names that have been defined, in order. Those of a region are free again after it.
    defined: Vec<Cow<'t, str>>,
    labels: HashMap<Cow<'t, str>, Named<BlockId>>,
    /// From the stand-ins for values that were used before their definition, to the values.
    forward: Substitution,
}

/// A name being defined.
struct Binding<'t> {
    name: Cow<'t, str>,
    place: Option<Place>,
    loc: Loc,
}

impl<'p, 't, 'a> BodyParser<'p, 't, 'a> {
    pub fn new(p: &'p mut Parser<'t, 'a>, f: Function<'a>) -> Self {
        let (names, labels) = (HashMap::new(), HashMap::new());
        BodyParser { p, f, names, defined: Vec::new(), labels, forward: Substitution::default() }
    }

    pub fn function(&mut self) -> Result<()> {
        self.f.name = self.p.arena.alloc_str(&self.p.s.name(b'@')?);
        self.f.param_attrs = self.params(self.f.entry())?;
        if self.p.s.eat_text("->") {
            self.f.result_types = self.p.types()?;
        }
        if self.p.s.eat_word("attributes") {
            let dictionary = self.p.dictionary()?;
            self.describe_function(dictionary);
        }
        self.p.s.expect(b'{')?;
        self.blocks()
    }

    pub fn describe_function(&mut self, dictionary: Dictionary<'a>) {
        dictionary.attrs.0.iter().for_each(|&(key, value)| self.f.set_attr(key, value));
        self.f.stage = dictionary.stage.unwrap_or(Stage::Branching);
    }

    /// From the entry block's first op to the closing brace.
    pub fn blocks(&mut self) -> Result<()> {
        let mut block = self.f.entry();
        while !self.p.s.eat(b'}') {
            match self.p.s.peek() {
                b'^' => block = self.label()?,
                _ => self.op(block, 0)?,
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Function<'a>> {
        let values = self.names.iter().filter_map(|(name, (_, used))| Some(((*used)?, '%', name)));
        let blocks = self.labels.iter().filter_map(|(name, (_, used))| Some(((*used)?, '^', name)));
        if let Some((loc, sigil, name)) = values.chain(blocks).min_by_key(|(loc, ..)| (loc.line, loc.column)) {
            return loc.fail(format!("'{sigil}{name}' is not defined here"));
        }
        if self.f.body.iter().any(|&block| self.f.blocks[block].ops.is_empty()) {
            return self.f.loc.fail("a block of this function is empty");
        }
        self.f.substitute(&self.forward);
        // In the first format, GCN's spilled SGPRs have TeraScale's key.
        if self.f.ops.ids().any(|op| self.f.ops[op].code.row().dialect == crate::spec::Dialect::Gcn) {
            let frame = &mut self.f.frame;
            frame.spilled_sgprs = frame.spilled_sgprs.max(std::mem::take(&mut frame.indexed_dwords));
        }
        let cfg = Cfg::new(&self.f);
        self.f.body.retain(|&block| cfg.reaches(block));
        Ok(self.f)
    }

    fn label(&mut self) -> Result<BlockId> {
        let (loc, name) = (self.p.s.loc(), self.p.s.name(b'^')?);
        let block = match self.labels.get(&name) {
            Some((_, None)) => return loc.fail(format!("'^{name}' is defined twice")),
            Some(&(block, _)) => block,
            None => self.f.new_block(),
        };
        self.labels.insert(name, (block, None));
        self.f.body.push(block);
        self.header(block)?;
        Ok(block)
    }

    fn header(&mut self, block: BlockId) -> Result<()> {
        if self.p.s.peek() == b'(' {
            self.params(block)?;
        }
        self.p.s.expect(b':')
    }

    /// The label of a region's only block, or of an entry block, to which nothing can branch.
    pub fn optional_header(&mut self, block: BlockId) -> Result<()> {
        if self.p.s.peek() == b'^' {
            self.p.s.name(b'^')?;
            self.header(block)?;
        }
        Ok(())
    }

    fn binding(&mut self) -> Result<Binding<'t>> {
        let mut binding = Binding { loc: self.p.s.loc(), name: self.p.s.name(b'%')?, place: None };
        if self.p.s.eat(b'<') {
            binding.place = Some(self.p.place()?);
            self.p.s.expect(b'>')?;
        }
        Ok(binding)
    }

    /// What comes before an op's `=`. `%a:2` names two results, `%a` and `%a#1`.
    fn result_names(&mut self) -> Result<Vec<Binding<'t>>> {
        let mut bindings = Vec::new();
        while self.p.s.peek() == b'%' {
            let first = self.binding()?;
            let count = if self.p.s.eat(b':') { self.p.s.number()? } else { 1 };
            if bindings.len() + count as usize > MAX_OPS {
                return first.loc.fail(format!("an op has at most {MAX_OPS} results"));
            }
            let others = (1..count).map(|index| Binding { name: format!("{}#{index}", first.name).into(), ..first });
            let others = Vec::from_iter(others);
            bindings.extend([first].into_iter().chain(others));
            if !self.p.s.eat(b',') {
                self.p.s.expect(b'=')?;
                break;
            }
        }
        Ok(bindings)
    }

    fn bind(&mut self, binding: Binding<'t>, value: Value) -> Result<()> {
        self.f.values[value].place = binding.place.unwrap_or(self.f.values[value].place);
        match self.names.insert(binding.name.clone(), (value, None)) {
            Some((_, None)) => return binding.loc.fail(format!("'%{}' is defined twice", binding.name)),
            Some((stand_in, _)) => self.forward.insert(stand_in, value),
            None => {}
        }
        self.defined.push(binding.name);
        Ok(())
    }

    pub fn successor(&mut self) -> Result<BlockId> {
        let (loc, name) = (self.p.s.loc(), self.p.s.name(b'^')?);
        Ok(self.labels.entry(name).or_insert_with(|| (self.f.new_block(), Some(loc))).0)
    }

    /// As [`Parser::list`], for items that need the function.
    pub fn list<T>(&mut self, [open, close]: [u8; 2], mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let (mut items, mut first) = (Vec::new(), true);
        self.p.s.expect(open)?;
        while self.p.s.more(close, &mut first)? {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn operands(&mut self, operands: &mut Vec<Value>, blocks: &mut Vec<BlockId>) -> Result<()> {
        loop {
            if self.p.s.peek() == b'^' {
                blocks.push(self.successor()?);
                if self.p.s.peek() == b'(' {
                    operands.extend(self.list(*b"()", Self::value)?);
                }
            } else {
                operands.push(self.value()?);
            }
            if !self.p.s.eat(b',') {
                return Ok(());
            }
        }
    }

    pub fn value(&mut self) -> Result<Value> {
        let (loc, mut name) = (self.p.s.loc(), self.p.s.name(b'%')?);
        if self.p.s.eat(b'#')
            && let index @ 1.. = self.p.s.number()?
        {
            name = format!("{name}#{index}").into();
        }
        Ok(self.names.entry(name).or_insert_with(|| (self.f.new_value(Type::I1, Definition::Param), Some(loc))).0)
    }

    fn constant(&mut self) -> Result<Value> {
        let (loc, word) = (self.p.s.loc(), self.p.s.word());
        self.p.s.expect(b':')?;
        let ty = self.p.ty()?;
        Ok(self.f.constant(ty, literal(word, ty, loc)?))
    }

    pub fn op(&mut self, block: BlockId, depth: usize) -> Result<()> {
        if depth > MAX_NESTING {
            return self.p.s.loc().fail(format!("regions nest at most {MAX_NESTING} deep"));
        }
        let bindings = self.result_names()?;
        let (loc, is_generic, name) = (self.p.s.loc(), self.p.s.peek() == b'"', self.p.s.peek_name());
        self.f.check_size(loc)?;
        if name == ASSEMBLY && depth == 0 && bindings.is_empty() {
            return self.p.s.skip_token().and_then(|()| self.p.assembly_line(is_generic, loc));
        }
        let code = match self.p.ops.get(name) {
            Some(&code) => code,
            None if name.is_empty() => return Err(self.p.s.expected("an op")),
            None => return loc.fail(unknown("op", name, OpCode::all().map(|code| code.row().name))),
        };
        self.p.s.skip_token()?;
        let results = if code == generic::CONST {
            let value = if is_generic { self.generic_constant(loc) } else { self.constant() }?;
            self.p.location()?;
            vec![value]
        } else {
            let op = if is_generic { self.generic_op(code, loc, depth) } else { self.custom_op(code, loc, depth) }?;
            self.f.blocks[block].ops.push(op);
            self.f.ops[op].results.iter().collect()
        };
        if bindings.len() != results.len() {
            return loc.fail(format!("'{name}' has {} result types, but {} names", results.len(), bindings.len()));
        }
        bindings.into_iter().zip(results).try_for_each(|(binding, result)| self.bind(binding, result))
    }

    fn custom_op(&mut self, code: OpCode, loc: Loc, depth: usize) -> Result<OpId> {
        let (mut operands, mut blocks) = (Vec::new(), Vec::new());
        if self.p.s.on_same_line() && b"%^".contains(&self.p.s.peek()) {
            self.operands(&mut operands, &mut blocks)?;
        }
        if !blocks.is_empty() && !matches!(code, generic::BR | generic::COND_BR) {
            return loc.fail("only a branch has successors");
        }
        let has_regions = matches!(code, generic::IF | generic::LOOP) || is_grouping(code);
        let dictionary = if has_regions && !self.p.s.eat_word("attributes") {
            Dictionary::default()
        } else {
            self.p.dictionary()?
        };
        let types = if self.p.s.eat(b':') { self.p.types()? } else { Vec::new() };
        if has_regions {
            blocks.push(self.region(code, depth + 1)?);
        }
        if code == generic::IF && self.p.s.eat_word("else") {
            blocks.push(self.region(code, depth + 1)?);
        } else if code == generic::IF {
            blocks.push(self.f.new_block());
            Builder { f: &mut self.f, block: blocks[1], loc }.op(generic::YIELD, &[], &[]);
        }
        let op = self.f.new_op(code, &operands, &types, self.p.location()?.unwrap_or(loc));
        (self.f.ops[op].flags, self.f.ops[op].attrs) = (dictionary.flags, dictionary.attrs);
        self.f.set_blocks(op, &blocks);
        Ok(op)
    }

    pub fn region(&mut self, owner: OpCode, depth: usize) -> Result<BlockId> {
        self.p.s.expect(b'{')?;
        let (block, outer) = (self.f.new_block(), self.defined.len());
        self.optional_header(block)?;
        while !self.p.s.eat(b'}') {
            self.op(block, depth)?;
        }
        if !is_grouping(owner) {
            self.defined.drain(outer..).for_each(|name| _ = self.names.remove(&name));
        }
        Ok(block)
    }

    fn params(&mut self, block: BlockId) -> Result<Vec<Attrs<'a>>> {
        self.list(*b"()", |body| {
            let binding = body.binding()?;
            body.p.s.expect(b':')?;
            let param = body.f.add_param(block, body.p.ty()?);
            body.bind(binding, param)?;
            let attrs = body.p.dictionary()?.attrs;
            body.p.location().map(|_| attrs)
        })
    }
}
