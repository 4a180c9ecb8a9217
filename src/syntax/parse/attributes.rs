//! Attributes, types, places and locations.

use super::*;
use crate::meaning::signed;
use crate::spec::mask;

#[derive(Default)]
pub(super) struct Dictionary<'a> {
    pub flags: Flags,
    pub attrs: Attrs<'a>,
    pub stage: Option<Stage>,
}

/// The bits of a constant as it is written.
pub(super) fn literal(word: &str, ty: Type, loc: Loc) -> Result<u128> {
    let bits = match (word.strip_prefix("0x"), ty.is_float, ty.bits) {
        (Some(hex), ..) => u128::from_str_radix(hex, 16).ok(),
        (_, true, 16) => word.parse().ok().map(|value| half::f16::from_f64(value).to_bits().into()),
        (_, true, 32) => word.parse().ok().map(|value: f32| value.to_bits().into()),
        (_, true, _) => word.parse().ok().map(|value: f64| value.to_bits().into()),
        (_, _, 1) if let Ok(truth) = word.parse::<bool>() => Some(truth.into()),
        _ => word.parse::<i128>().ok().map(|value| value as u128).or(word.parse().ok()),
    };
    let fits = |&bits: &u128| !ty.is_vector() && (bits <= mask(ty.bits) || signed(bits, ty.bits) == bits as i128);
    bits.filter(fits).ok_or_else(|| loc.error(format!("'{word}' is no scalar constant of type {ty}")))
}

fn place_named(word: &str) -> Option<Place> {
    let channel = |name: &str| SLOT_NAMES[..4].iter().position(|other| *other == name).map(|channel| channel as u8);
    if let Some((register, name)) = word.split_once('.') {
        let register = register.strip_prefix('T')?.parse().ok().filter(|&number| number < 128)?;
        return Some(Place { register: Some(register), channel: Some(channel(name)?), bank: None });
    }
    let (name, number) = word.split_at(word.find(|c: char| c.is_ascii_digit()).unwrap_or(word.len()));
    let Some(&(bank, _)) = BANK_NAMES.iter().find(|(_, other)| *other == name) else {
        return (word.is_empty() || channel(word).is_some())
            .then(|| Place { channel: channel(word), ..Place::default() });
    };
    let register = if number.is_empty() { None } else { Some(number.parse().ok()?) };
    Some(Place { register, channel: None, bank: Some(bank) })
}

impl<'a> Parser<'_, 'a> {
    pub(super) fn symbol(&mut self, key: Key) -> Result<u32> {
        let (loc, name) = (self.s.loc(), self.s.name(b'@')?);
        match self.symbols.get(&name) {
            Some(&(kind, index)) if kind == key => Ok(index),
            _ => loc.fail(format!("there is no {} '@{name}'", if key == Key::Callee { "function" } else { "global" })),
        }
    }

    /// Nothing if none comes next, or if it is one of MLIR's that names no file.
    pub(super) fn location(&mut self) -> Result<Option<Loc>> {
        if !self.s.eat_word("loc") {
            return Ok(None);
        }
        let mut s = self.s;
        s.expect(b'(')?;
        self.s.skip_brackets()?;
        if s.eat(b'#') {
            return Ok(self.aliases.get(s.word()).copied().flatten());
        }
        let path = s.bare_name()?;
        if s.peek() != b':' {
            return Ok(None);
        }
        let [line, column] = [(); 2].map(|()| s.expect(b':').and_then(|()| s.number()));
        Ok(Some(Loc { file: FileId::new(&path), line: line?, column: column? }))
    }

    pub(super) fn keyword<T: Copy>(&mut self, kind: &str, names: &[(T, &str)]) -> Result<T> {
        let word = self.s.peek_name();
        match names.iter().find(|(_, name)| *name == word) {
            Some(&(item, _)) => self.s.skip_token().map(|()| item),
            None => self.s.loc().fail(unknown(kind, word, names.iter().map(|(_, name)| *name))),
        }
    }

    /// Empty if none comes next.
    pub(super) fn dictionary(&mut self) -> Result<Dictionary<'a>> {
        self.dictionary_with(&[], |_, _| Ok(()))
    }

    /// `read` takes the values of the keys in `own`.
    pub(super) fn dictionary_with(
        &mut self,
        own: &[&str],
        mut read: impl FnMut(&mut Self, &str) -> Result<()>,
    ) -> Result<Dictionary<'a>> {
        let (mut dictionary, mut first) = (Dictionary::default(), true);
        if !self.s.eat(b'{') {
            return Ok(dictionary);
        }
        while self.s.more(b'}', &mut first)? {
            let word = self.s.peek_word();
            if let Some(flag) = Flags::from_name(&word.to_uppercase()) {
                self.s.skip_word();
                dictionary.flags |= flag;
            } else if own.contains(&word) {
                self.s.skip_word();
                self.s.expect(b'=')?;
                read(self, word)?;
            } else if self.s.eat_word("stage") {
                self.s.expect(b'=')?;
                dictionary.stage = Some(self.keyword("stage", &Stage::NAMES)?);
            } else {
                let key = self.keyword("attribute", &Key::NAMES)?;
                let value = if key.is_marker() { 1 } else { self.attribute_value(key)? };
                dictionary.attrs = dictionary.attrs.with(self.arena, key, value);
            }
        }
        Ok(dictionary)
    }

    fn attribute_value(&mut self, key: Key) -> Result<u32> {
        self.s.expect(b'=')?;
        match key {
            Key::Space => Ok(self.keyword("address space", &Space::ALL)? as u32),
            Key::Slot => self.keyword("slot", &Vec::from_iter((0..).zip(SLOT_NAMES))),
            Key::Shader => Ok(self.keyword("shader stage", &ShaderStage::NAMES)? as u32),
            Key::Binding => Ok(self.keyword("binding", &Binding::NAMES)? as u32),
            Key::Visibility => Ok(self.keyword("visibility", &Visibility::NAMES)? as u32),
            Key::Callee | Key::Global => self.symbol(key),
            _ if key.is_text() => Ok(self.module.add_text(self.arena, &self.s.bare_name()?)),
            _ => self.integer(),
        }
    }

    pub(super) fn ty(&mut self) -> Result<Type> {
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
        self.s.skip_word();
        if is_vector {
            self.s.expect(b'>')?;
        }
        Ok(ty)
    }

    pub(super) fn types(&mut self) -> Result<Vec<Type>> {
        let mut types = vec![self.ty()?];
        while self.s.eat(b',') {
            types.push(self.ty()?);
        }
        Ok(types)
    }

    pub(super) fn glsl_type(&mut self) -> Result<GlslType> {
        let ty = GlslType::named(self.s.peek_name());
        let ty = ty.ok_or_else(|| self.s.expected("a type of GLSL, such as vec3, mat4 or sampler2D"))?;
        self.s.skip_token().map(|()| ty)
    }

    pub(super) fn place(&mut self) -> Result<Place> {
        let place = place_named(self.s.peek_name());
        let place = place
            .ok_or_else(|| self.s.expected("a place: a channel such as x or T127.x, or a bank such as s or v255"))?;
        self.s.skip_token().map(|()| place)
    }

    /// Items between two brackets, with commas.
    pub(super) fn list<T>(
        &mut self,
        [open, close]: [u8; 2],
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (mut items, mut first) = (Vec::new(), true);
        self.s.expect(open)?;
        while self.s.more(close, &mut first)? {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// MLIR adds a type, which says nothing more.
    pub(super) fn integer(&mut self) -> Result<u32> {
        let number = self.s.number()?;
        if self.s.eat(b':') {
            self.ty()?;
        }
        Ok(number)
    }
}
