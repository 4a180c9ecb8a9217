//! Parses what the printer prints. An op's operands start on the line of its name.

use super::Scanner;
use crate::error::{FileId, Loc, Result};
use crate::ir::*;
use crate::meaning::signed;
use crate::spec::{OpCode, Space, mask, unknown};
use crate::tables::generic;
use bumpalo::Bump;
use hashbrown::HashMap;
use std::borrow::Cow;

pub fn parse<'a>(arena: &'a Bump, text: &str, file: FileId) -> Result<Module<'a>> {
    let s = Scanner::new(text, file, b'/');
    let ops = OpCode::all().map(|code| (code.row().name, code)).collect();
    let mut parser = Parser { arena, s, ops, symbols: declared_symbols(s)?, module: Module::default() };
    parser.module()?;
    verify_module(&parser.module)?;
    Ok(parser.module)
}

/// Each function and global with its index, since one may be used before it is defined.
fn declared_symbols(mut s: Scanner<'_>) -> Result<HashMap<Cow<'_, str>, (Key, u32)>> {
    let (mut symbols, mut functions, mut globals) = (HashMap::new(), 0, 0);
    while !s.at_end() {
        let (key, count) = match s.peek_word() {
            "generic.kernel" | "generic.func" => (Key::Callee, &mut functions),
            "generic.global" => (Key::Global, &mut globals),
            _ => {
                s.skip_token()?;
                continue;
            }
        };
        s.word();
        let loc = s.loc();
        if symbols.insert(s.name(b'@')?, (key, *count)).is_some() {
            return loc.fail("this symbol is defined twice");
        }
        *count += 1;
    }
    Ok(symbols)
}

struct Parser<'t, 'a> {
    arena: &'a Bump,
    s: Scanner<'t>,
    ops: HashMap<&'static str, OpCode>,
    symbols: HashMap<Cow<'t, str>, (Key, u32)>,
    module: Module<'a>,
}

#[derive(Default)]
struct Dictionary<'a> {
    flags: Flags,
    attrs: Attrs<'a>,
    stage: Option<Stage>,
}

impl<'t, 'a> Parser<'t, 'a> {
    fn module(&mut self) -> Result<()> {
        let is_wrapped = self.s.eat_word("module");
        if is_wrapped {
            if self.s.eat_word("attributes") {
                self.s.expect(b'{')?;
                self.s.expect_word("generic.cpu")?;
                self.s.expect(b'=')?;
                self.module.cpu = Some(self.arena.alloc_str(&self.s.bare_name()?));
                self.s.expect(b'}')?;
            }
            self.s.expect(b'{')?;
        }
        while !(if is_wrapped { self.s.eat(b'}') } else { self.s.at_end() }) {
            match self.s.peek_word() {
                "generic.global" => self.global()?,
                "generic.kernel" | "generic.func" => self.function()?,
                word if Usage::KEYWORDS.iter().any(|(_, keyword)| *keyword == word) => self.variable()?,
                _ => return Err(self.s.expected("'generic.kernel', 'generic.func' or 'generic.global'")),
            }
        }
        if self.s.at_end() { Ok(()) } else { Err(self.s.expected("the end of the input")) }
    }

    fn global(&mut self) -> Result<()> {
        let loc = self.s.loc();
        self.s.word();
        let name = self.arena.alloc_str(&self.s.name(b'@')?);
        let attrs = self.dictionary()?.attrs;
        let (Some(space), Some(size)) = (attrs.space(), attrs.get(Key::Size)) else {
            return loc.fail("a global needs a 'space' and a 'size'");
        };
        let data = if self.s.eat(b'=') { self.s.string()?.into_owned() } else { Vec::new() };
        let mut pointers = Vec::new();
        while self.s.eat(b',') {
            let target = self.symbol(Key::Global)?;
            self.s.expect_word("at")?;
            pointers.push((self.s.number()?, target));
        }
        let loc = self.location(loc)?;
        self.module.globals.push(Global { name, space, size, align: attrs.align(), data, pointers, loc });
        Ok(())
    }

    fn variable(&mut self) -> Result<()> {
        let (loc, usage) = (self.s.loc(), self.keyword("declaration", &Usage::KEYWORDS)?);
        let name = self.arena.alloc_str(&self.s.name(b'@')?);
        self.s.expect(b':')?;
        let ty = GlslType::named(self.s.peek_word());
        let ty = ty.ok_or_else(|| self.s.expected("a type of GLSL, such as vec3, mat4 or sampler2D"))?;
        self.s.word();
        let attrs = self.dictionary()?.attrs;
        let initial = if self.s.eat(b'=') { self.s.string()?.into_owned() } else { Vec::new() };
        let loc = self.location(loc)?;
        self.module.interface.push(Variable { usage, name, ty, attrs, initial, loc });
        Ok(())
    }

    fn symbol(&mut self, key: Key) -> Result<u32> {
        let (loc, name) = (self.s.loc(), self.s.name(b'@')?);
        match self.symbols.get(&name) {
            Some(&(kind, index)) if kind == key => Ok(index),
            _ => loc.fail(format!("there is no {} '@{name}'", if key == Key::Callee { "function" } else { "global" })),
        }
    }

    fn location(&mut self, default: Loc) -> Result<Loc> {
        if !self.s.eat_word("loc") {
            return Ok(default);
        }
        self.s.expect(b'(')?;
        let file = FileId::new(&self.s.bare_name()?);
        let [line, column] = [(); 2].map(|()| self.s.expect(b':').and_then(|()| self.s.number()));
        let loc = Loc { file, line: line?, column: column? };
        self.s.expect(b')')?;
        Ok(loc)
    }

    fn keyword<T: Copy>(&mut self, kind: &str, names: &[(T, &str)]) -> Result<T> {
        let (loc, word) = (self.s.loc(), self.s.word());
        let found = names.iter().find(|(_, name)| *name == word).map(|(item, _)| *item);
        found.ok_or_else(|| loc.error(unknown(kind, word, names.iter().map(|(_, name)| *name))))
    }

    fn slot(&mut self, count: usize) -> Result<u32> {
        self.keyword("slot or channel", &Vec::from_iter((0..).zip(SLOT_NAMES).take(count)))
    }

    /// Empty if none comes next.
    fn dictionary(&mut self) -> Result<Dictionary<'a>> {
        let (mut dictionary, mut first) = (Dictionary::default(), true);
        if !self.s.eat(b'{') {
            return Ok(dictionary);
        }
        while self.s.more(b'}', &mut first)? {
            if let Some(flag) = Flags::from_name(&self.s.peek_word().to_uppercase()) {
                self.s.word();
                dictionary.flags |= flag;
            } else if self.s.eat_word("stage") {
                self.s.expect(b'=')?;
                dictionary.stage = Some(self.keyword("stage", &Stage::NAMES)?);
            } else {
                let key = self.keyword("attribute", &Key::NAMES)?;
                let value = if key == Key::NoAlias { 1 } else { self.attribute_value(key)? };
                dictionary.attrs = dictionary.attrs.with(self.arena, key, value);
            }
        }
        Ok(dictionary)
    }

    fn attribute_value(&mut self, key: Key) -> Result<u32> {
        self.s.expect(b'=')?;
        match key {
            Key::Space => Ok(self.keyword("address space", &Space::ALL)? as u32),
            Key::Slot => self.slot(5),
            Key::Shader => Ok(self.keyword("shader stage", &ShaderStage::NAMES)? as u32),
            Key::Callee | Key::Global => self.symbol(key),
            _ => self.s.number(),
        }
    }

    fn ty(&mut self) -> Result<Type> {
        let scalar = |word: &str| match (word.split_at_checked(1)?.0, word[1..].parse::<u8>().ok()?) {
            ("i", bits) if (1..=MAX_BITS).contains(&bits.into()) => Some(Type::int(bits)),
            ("f", bits @ (16 | 32 | 64)) => Some(Type::float(bits)),
            _ => None,
        };
        let vector = |word: &str| {
            let (lanes, element) = word.split_once('x')?;
            Some(scalar(element)?.vector(lanes.parse().ok().filter(|lanes| (1..=MAX_LANES).contains(lanes))? as usize))
        };
        let is_vector = self.s.eat_text("vector<");
        let word = self.s.peek_word();
        let ty = if is_vector { vector(word) } else { scalar(word) };
        let ty = ty.ok_or_else(|| self.s.expected("a type, such as i32, f32 or vector<4xi8>"))?;
        self.s.consume(word);
        if is_vector {
            self.s.expect(b'>')?;
        }
        Ok(ty)
    }

    fn types(&mut self) -> Result<Vec<Type>> {
        let mut types = vec![self.ty()?];
        while self.s.eat(b',') {
            types.push(self.ty()?);
        }
        Ok(types)
    }

    fn function(&mut self) -> Result<()> {
        let (loc, is_kernel) = (self.s.loc(), self.s.word() == "generic.kernel");
        let mut f = Function::new(self.arena, self.arena.alloc_str(&self.s.name(b'@')?), loc, 0);
        f.is_kernel = is_kernel;
        let mut body =
            BodyParser { p: self, f, names: HashMap::new(), labels: HashMap::new(), forward: Default::default() };
        body.function()?;
        let mut f = body.f;
        f.loc = self.location(loc)?;
        self.module.functions.push(f);
        Ok(())
    }
}

/// A value or block, and where it was first used if it has not been defined yet.
type Named<T> = (T, Option<Loc>);

struct BodyParser<'p, 't, 'a> {
    p: &'p mut Parser<'t, 'a>,
    f: Function<'a>,
    names: HashMap<Cow<'t, str>, Named<Value>>,
    labels: HashMap<Cow<'t, str>, Named<BlockId>>,
    /// From the stand-ins for values that were used before their definition, to the values.
    forward: Substitution,
}

/// A name being defined.
struct Binding<'t> {
    name: Cow<'t, str>,
    place: Place,
    loc: Loc,
}

impl<'t, 'a> BodyParser<'_, 't, 'a> {
    fn function(&mut self) -> Result<()> {
        let mut block = self.f.entry();
        self.f.param_attrs = self.params(block)?;
        if self.p.s.eat_text("->") {
            self.f.result_types = self.p.types()?;
        }
        if self.p.s.eat_word("attributes") {
            let dictionary = self.p.dictionary()?;
            (self.f.attrs, self.f.stage) = (dictionary.attrs, dictionary.stage.unwrap_or(Stage::Branching));
        }
        self.p.s.expect(b'{')?;
        while !self.p.s.eat(b'}') {
            match self.p.s.peek() {
                b'^' => block = self.label()?,
                _ => self.op(block, 0)?,
            }
        }
        let values = self.names.iter().filter_map(|(name, (_, used))| Some(((*used)?, '%', name)));
        let blocks = self.labels.iter().filter_map(|(name, (_, used))| Some(((*used)?, '^', name)));
        if let Some((loc, sigil, name)) = values.chain(blocks).min_by_key(|(loc, ..)| (loc.line, loc.column)) {
            return loc.fail(format!("'{sigil}{name}' is not defined"));
        }
        if self.f.body.iter().any(|&block| self.f.blocks[block].ops.is_empty()) {
            return self.f.loc.fail("a block of this function is empty");
        }
        self.f.substitute(&self.forward);
        let cfg = Cfg::new(&self.f);
        self.f.body.retain(|&block| cfg.reaches(block));
        Ok(())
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

    fn binding(&mut self) -> Result<Binding<'t>> {
        let s = &mut self.p.s;
        let mut binding = Binding { loc: s.loc(), name: s.name(b'%')?, place: Place::default() };
        if s.eat(b'<') {
            let word = s.peek_word();
            let (name, number) = word.split_at(word.find(|c: char| c.is_ascii_digit()).unwrap_or(word.len()));
            if let Some(&(bank, _)) = BANK_NAMES.iter().find(|(_, other)| *other == name) {
                let register =
                    (!number.is_empty()).then(|| number.parse().map_err(|_| s.expected("a register below 256")));
                binding.place = Place { bank: Some(bank), register: register.transpose()?, channel: None };
                s.consume(word);
                return s.expect(b'>').map(|()| binding);
            }
            if let Some((register, _)) = s.peek_word().split_once('.') {
                let number =
                    register.strip_prefix('T').and_then(|number| number.parse().ok()).filter(|&number| number < 128);
                binding.place.register = Some(number.ok_or_else(|| s.expected("a register from T0 to T127"))?);
                s.eat_text(&format!("{register}."));
            }
            binding.place.channel = Some(self.p.slot(4)? as u8);
            self.p.s.expect(b'>')?;
        }
        Ok(binding)
    }

    fn bind(&mut self, binding: Binding<'t>, value: Value) -> Result<()> {
        self.f.values[value].place = binding.place;
        match self.names.insert(binding.name.clone(), (value, None)) {
            Some((_, None)) => return binding.loc.fail(format!("'%{}' is defined twice", binding.name)),
            Some((stand_in, _)) => self.forward.insert(stand_in, value),
            None => {}
        }
        Ok(())
    }

    fn operands(&mut self, operands: &mut Vec<Value>, blocks: &mut Vec<BlockId>) -> Result<()> {
        loop {
            let (loc, f) = (self.p.s.loc(), &mut self.f);
            if self.p.s.peek() == b'^' {
                blocks.push(self.labels.entry(self.p.s.name(b'^')?).or_insert_with(|| (f.new_block(), Some(loc))).0);
                let mut first = true;
                let has_arguments = self.p.s.eat(b'(');
                while has_arguments && self.p.s.more(b')', &mut first)? {
                    operands.push(self.value()?);
                }
            } else {
                operands.push(self.value()?);
            }
            if !self.p.s.eat(b',') {
                return Ok(());
            }
        }
    }

    fn value(&mut self) -> Result<Value> {
        let (loc, name) = (self.p.s.loc(), self.p.s.name(b'%')?);
        Ok(self.names.entry(name).or_insert_with(|| (self.f.new_value(Type::I1, Definition::Param), Some(loc))).0)
    }

    fn constant(&mut self) -> Result<Value> {
        let (loc, word) = (self.p.s.loc(), self.p.s.word());
        self.p.s.expect(b':')?;
        let ty = self.p.ty()?;
        let bits = match (word.strip_prefix("0x"), ty.is_float, ty.bits) {
            (Some(hex), ..) => u128::from_str_radix(hex, 16).ok(),
            (_, true, 16) => word.parse().ok().map(|value| half::f16::from_f64(value).to_bits().into()),
            (_, true, 32) => word.parse().ok().map(|value: f32| value.to_bits().into()),
            (_, true, _) => word.parse().ok().map(|value: f64| value.to_bits().into()),
            _ => word.parse::<i128>().ok().map(|value| value as u128).or(word.parse().ok()),
        };
        match bits.filter(|&bits| bits <= mask(ty.bits) || signed(bits, ty.bits) == bits as i128) {
            Some(bits) if !ty.is_vector() => Ok(self.f.constant(ty, bits)),
            _ => loc.fail(format!("'{word}' is no scalar constant of type {ty}")),
        }
    }

    fn op(&mut self, block: BlockId, depth: usize) -> Result<()> {
        let mut bindings = Vec::new();
        while self.p.s.peek() == b'%' {
            bindings.push(self.binding()?);
            if !self.p.s.eat(b',') {
                self.p.s.expect(b'=')?;
                break;
            }
        }
        let (loc, name) = (self.p.s.loc(), self.p.s.word());
        self.f.check_size(loc)?;
        let code = match self.p.ops.get(name) {
            Some(&code) => code,
            None if name.is_empty() => return Err(self.p.s.expected("an op")),
            None => return loc.fail(unknown("op", name, OpCode::all().map(|code| code.row().name))),
        };
        let results = if code == generic::CONST {
            let value = self.constant()?;
            self.p.location(loc)?;
            vec![value]
        } else {
            let op = self.rest_of_op(code, loc, depth)?;
            self.f.blocks[block].ops.push(op);
            self.f.ops[op].results.iter().collect()
        };
        if bindings.len() != results.len() {
            return loc.fail(format!("'{name}' has {} result types, but {} names", results.len(), bindings.len()));
        }
        bindings.into_iter().zip(results).try_for_each(|(binding, result)| self.bind(binding, result))
    }

    fn rest_of_op(&mut self, code: OpCode, loc: Loc, depth: usize) -> Result<OpId> {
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
            blocks.push(self.region(depth + 1)?);
        }
        if code == generic::IF && self.p.s.eat_word("else") {
            blocks.push(self.region(depth + 1)?);
        } else if code == generic::IF {
            blocks.push(self.f.new_block());
            Builder { f: &mut self.f, block: blocks[1], loc }.op(generic::YIELD, &[], &[]);
        }
        let op = self.f.new_op(code, &operands, &types, self.p.location(loc)?);
        (self.f.ops[op].flags, self.f.ops[op].attrs) = (dictionary.flags, dictionary.attrs);
        self.f.set_blocks(op, &blocks);
        Ok(op)
    }

    fn region(&mut self, depth: usize) -> Result<BlockId> {
        if depth > MAX_NESTING {
            return self.p.s.loc().fail(format!("regions nest at most {MAX_NESTING} deep"));
        }
        self.p.s.expect(b'{')?;
        let block = self.f.new_block();
        if self.p.s.peek() == b'^' {
            self.p.s.name(b'^')?;
            self.header(block)?;
        }
        while !self.p.s.eat(b'}') {
            self.op(block, depth)?;
        }
        Ok(block)
    }

    fn params(&mut self, block: BlockId) -> Result<Vec<Attrs<'a>>> {
        let (mut attrs, mut first) = (Vec::new(), true);
        self.p.s.expect(b'(')?;
        while self.p.s.more(b')', &mut first)? {
            let binding = self.binding()?;
            self.p.s.expect(b':')?;
            let param = self.f.add_param(block, self.p.ty()?);
            self.bind(binding, param)?;
            attrs.push(self.p.dictionary()?.attrs);
        }
        Ok(attrs)
    }
}
