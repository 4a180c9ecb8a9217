//! MLIR's generic form: `"name"(operands)[successors] (regions) {attributes} : (types) -> types`.

use super::attributes::literal;
use super::*;

impl Parser<'_, '_> {
    pub(super) fn punctuation(&mut self, text: &str) -> Result<()> {
        text.bytes().try_for_each(|byte| self.s.expect(byte))
    }

    /// The types of the operands, and of the results.
    fn signature(&mut self) -> Result<[Vec<Type>; 2]> {
        self.s.expect(b':')?;
        let takes = self.list(*b"()", Self::ty)?;
        self.punctuation("->")?;
        Ok([takes, if self.s.peek() == b'(' { self.list(*b"()", Self::ty)? } else { vec![self.ty()?] }])
    }

    pub(super) fn generic_module(&mut self) -> Result<()> {
        self.s.skip_token()?;
        self.punctuation("()({")?;
        if self.s.eat(b'^') {
            self.s.word();
            self.s.expect(b':')?;
        }
        self.declarations(|s| s.eat(b'}'))?;
        self.s.expect(b')')?;
        if self.s.peek() == b'{' {
            self.module_attributes()?;
        }
        self.punctuation(":()->()")
    }

    pub(super) fn generic_global(&mut self, loc: Loc) -> Result<()> {
        let (mut name, mut data, mut pointers) = (None, Vec::new(), Vec::new());
        let pointer = |p: &mut Self| {
            p.s.expect(b'[')?;
            let offset = p.integer()?;
            p.s.expect(b',')?;
            let target = p.symbol(Key::Global)?;
            p.s.expect(b']').map(|()| (offset, target))
        };
        self.punctuation("()")?;
        let dictionary = self.dictionary_with(&["sym_name", "data", "pointers"], |p, key| {
            match key {
                "sym_name" => name = Some(p.s.bare_name()?),
                "data" => data = p.s.string()?.into_owned(),
                _ => pointers = p.list(*b"[]", pointer)?,
            }
            Ok(())
        })?;
        self.punctuation(":()->()")?;
        let name = name.ok_or_else(|| loc.error("a global needs a 'sym_name'"))?;
        self.add_global(&name, dictionary.attrs, data, pointers, loc)
    }

    pub(super) fn generic_variable(&mut self, usage: Usage, loc: Loc) -> Result<()> {
        let (mut name, mut ty, mut initial) = (None, None, Vec::new());
        self.punctuation("()")?;
        let Dictionary { attrs, .. } = self.dictionary_with(&["name", "type", "data"], |p, key| {
            match key {
                "name" => name = Some(&*p.arena.alloc_str(&p.s.bare_name()?)),
                "type" => ty = Some(p.glsl_type()?),
                _ => initial = p.s.string()?.into_owned(),
            }
            Ok(())
        })?;
        self.punctuation(":()->()")?;
        let (name, ty) = name.zip(ty).ok_or_else(|| loc.error("a variable needs a 'name' and a 'type'"))?;
        let loc = self.location()?.unwrap_or(loc);
        self.module.interface.push(Variable { usage, name, ty, attrs, initial, loc });
        Ok(())
    }
}

impl BodyParser<'_, '_, '_> {
    pub fn generic_function(&mut self) -> Result<()> {
        self.p.punctuation("()({")?;
        self.optional_header(self.f.entry())?;
        self.blocks()?;
        self.p.s.expect(b')')?;
        let (f, mut name) = (&mut self.f, None);
        f.param_attrs = vec![Attrs::default(); f.params().len()];
        let dictionary = self.p.dictionary_with(&["sym_name", "arg_attrs", "results"], |p, key| {
            match key {
                "sym_name" => name = Some(&*p.arena.alloc_str(&p.s.bare_name()?)),
                "arg_attrs" => f.param_attrs = p.list(*b"[]", |p| Ok(p.dictionary()?.attrs))?,
                _ => f.result_types = p.list(*b"[]", Parser::ty)?,
            }
            Ok(())
        })?;
        let name = name.filter(|_| f.param_attrs.len() == f.params().len());
        f.name = name
            .ok_or_else(|| f.loc.error("a function needs a 'sym_name', and 'arg_attrs' for all parameters or none"))?;
        self.describe_function(dictionary);
        self.p.punctuation(":()->()")
    }

    pub fn generic_constant(&mut self, loc: Loc) -> Result<Value> {
        self.p.punctuation("(){")?;
        self.p.s.expect_word("value")?;
        self.p.s.expect(b'=')?;
        let word = self.p.s.word();
        let written = if self.p.s.eat(b':') { Some(self.p.ty()?) } else { None };
        self.p.s.expect(b'}')?;
        match self.p.signature()?.each_ref().map(Vec::as_slice) {
            [[], &[ty]] if written.is_none_or(|written| written == ty) => {
                Ok(self.f.constant(ty, literal(word, ty, loc)?))
            }
            _ => loc.fail("a constant has no operands, and one result of its value's type"),
        }
    }

    pub fn generic_op(&mut self, code: OpCode, loc: Loc, depth: usize) -> Result<OpId> {
        let operands = self.list(*b"()", Self::value)?;
        let mut blocks = match code {
            generic::BR | generic::COND_BR => self.list(*b"[]", Self::successor)?,
            generic::IF | generic::LOOP => self.list(*b"()", |body| body.region(code, depth + 1))?,
            _ => Vec::new(),
        };
        let (mut places, mut param_places, mut spans) = (Vec::new(), Vec::new(), 0);
        let own = if is_grouping(code) { &["spans"][..] } else { &["places", "arg_places"] };
        let dictionary = self.p.dictionary_with(own, |p, key| {
            match key {
                "places" => places = p.list(*b"[]", Parser::place)?,
                "arg_places" => param_places = p.list(*b"[]", Parser::place)?,
                _ => spans = p.integer()? as usize,
            }
            Ok(())
        })?;
        let [takes, gives] = self.p.signature()?;
        // The verifier judges a parameter, which may stand in for a value that is defined further down.
        let differs = |(&value, &ty): (&Value, &Type)| {
            self.f.values[value].definition != Definition::Param && self.f.ty(value) != ty
        };
        if takes.len() != operands.len() || operands.iter().zip(&takes).any(differs) {
            return loc.fail("the operands do not have the types that this op lists");
        }
        if matches!((code, blocks.len()), (generic::IF, 0 | 1 | 3..) | (generic::LOOP, 0 | 2..)) {
            return loc.fail("an 'if' has two regions, and a 'loop' has one");
        }
        let loc = self.p.location()?.unwrap_or(loc);
        if is_grouping(code) {
            blocks.push(self.f.new_block());
            while self.f.blocks[blocks[0]].ops.len() < spans {
                self.op(blocks[0], depth + 1)?;
            }
        }
        let op = self.f.new_op(code, &operands, &gives, loc);
        (self.f.ops[op].flags, self.f.ops[op].attrs) = (dictionary.flags, dictionary.attrs);
        self.f.set_blocks(op, &blocks);
        let params =
            self.f.ops[op].regions().first().map_or(Vec::new(), |&region| self.f.blocks[region].params.clone());
        for (values, places) in [(Vec::from_iter(self.f.ops[op].results.iter()), places), (params, param_places)] {
            if !places.is_empty() && places.len() != values.len() {
                return loc.fail(format!("this op lists {} places for {} values", places.len(), values.len()));
            }
            values.into_iter().zip(places).for_each(|(value, place)| self.f.values[value].place = place);
        }
        Ok(op)
    }
}
