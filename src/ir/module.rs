//! A module, its global variables, and how their symbols link.

use super::*;
use crate::error::Warning;
use bumpalo::Bump;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Local,
    Global,
    Weak,
}

/// A symbol with `Default` may be replaced by another object's. A runtime does not see a `Hidden` one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Default,
    Hidden,
    Protected,
}

impl Binding {
    pub const NAMES: [(Binding, &str); 3] =
        [(Binding::Local, "local"), (Binding::Global, "global"), (Binding::Weak, "weak")];
}

impl Visibility {
    pub const NAMES: [(Visibility, &str); 3] =
        [(Visibility::Default, "default"), (Visibility::Hidden, "hidden"), (Visibility::Protected, "protected")];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Linkage {
    pub binding: Binding,
    pub visibility: Visibility,
}

impl Linkage {
    /// What a global has unless it says otherwise.
    pub const INTERNAL: Linkage = Linkage { binding: Binding::Local, visibility: Visibility::Default };
    /// And a kernel.
    pub const EXPORTED: Linkage = Linkage { binding: Binding::Global, visibility: Visibility::Protected };

    pub fn overridden_by(self, attrs: Attrs) -> Linkage {
        Linkage {
            binding: attrs.get(Key::Binding).map_or(self.binding, |value| Binding::NAMES[value as usize].0),
            visibility: attrs.get(Key::Visibility).map_or(self.visibility, |value| Visibility::NAMES[value as usize].0),
        }
    }

    /// The attributes that say how it differs from `usual`.
    pub fn attrs(self, usual: Linkage) -> impl Iterator<Item = (Key, u32)> {
        let binding = (self.binding != usual.binding).then_some((Key::Binding, self.binding as u32));
        let visibility = (self.visibility != usual.visibility).then_some((Key::Visibility, self.visibility as u32));
        binding.into_iter().chain(visibility)
    }

    /// Only a loader knows which definition such a symbol gets.
    pub fn is_preemptible(self) -> bool {
        self.binding != Binding::Local && self.visibility == Visibility::Default
    }
}

/// A variable in local or global memory, or a constant table.
#[derive(Clone, Debug)]
pub struct Global<'a> {
    pub name: &'a str,
    pub space: Space,
    pub size: u32,
    pub align: u32,
    /// Its initial contents. Bytes past the end are zero.
    pub data: Vec<u8>,
    /// The offsets of pointers to which another global's address is added, and that global.
    pub pointers: Vec<(u32, u32)>,
    /// Its linkage and its section, and for local memory any fixed [`Key::Offset`].
    pub attrs: Attrs<'a>,
    pub loc: Loc,
}

impl<'a> Global<'a> {
    /// An internal one, all zero.
    pub fn new(name: &'a str, space: Space, size: u32, align: u32, loc: Loc) -> Self {
        Global { name, space, size, align, data: Vec::new(), pointers: Vec::new(), attrs: Attrs::default(), loc }
    }

    pub fn linkage(&self) -> Linkage {
        Linkage::INTERNAL.overridden_by(self.attrs)
    }

    pub fn is_declared(&self) -> bool {
        self.attrs.has(Key::Declared)
    }

    pub fn is_dynamic_local(&self) -> bool {
        self.space == Space::Local && self.is_declared()
    }
}

/// The versions of HSA's code objects. 6 differs from 5 in the ELF header alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CodeObjectVersion {
    V4 = 4,
    #[default]
    V5,
    V6,
}

impl CodeObjectVersion {
    pub fn new(number: u32) -> Result<Self, String> {
        let found = [Self::V4, Self::V5, Self::V6].into_iter().find(|&version| version as u32 == number);
        found.ok_or_else(|| format!("code object version {number} is not supported: there are 4, 5 and 6"))
    }
}

#[derive(Clone)]
pub struct Module<'a, Arena = &'a Bump> {
    /// The chip that the input names, with its settings.
    pub cpu: Option<&'a str>,
    pub code_object_version: Option<CodeObjectVersion>,
    /// The formats of OpenCL's `printf`, as a runtime reads them.
    pub printf_formats: Vec<&'a [u8]>,
    pub globals: Vec<Global<'a>>,
    /// That of the module's shader, if it is one.
    pub interface: Vec<Variable<'a>>,
    pub functions: Vec<Function<'a, Arena>>,
    /// The values of the attributes that are text.
    pub texts: Vec<&'a str>,
    /// What the input asks for, and does not get.
    pub warnings: Vec<Warning>,
    /// It was read with machine ops in it, for which no pass of ours vouches. So every checker runs.
    pub has_machine_text: bool,
}

impl Default for Module<'_> {
    fn default() -> Self {
        let (cpu, code_object_version, printf_formats, globals, interface, functions, texts, warnings) =
            Default::default();
        Module {
            cpu,
            code_object_version,
            printf_formats,
            globals,
            interface,
            functions,
            texts,
            warnings,
            has_machine_text: false,
        }
    }
}

impl<'a, Arena> Module<'a, Arena> {
    fn with_functions<Other>(&self, functions: Vec<Function<'a, Other>>) -> Module<'a, Other> {
        Module {
            cpu: self.cpu,
            code_object_version: self.code_object_version,
            printf_formats: self.printf_formats.clone(),
            globals: self.globals.clone(),
            interface: self.interface.clone(),
            functions,
            texts: self.texts.clone(),
            warnings: Vec::new(),
            has_machine_text: self.has_machine_text,
        }
    }

    pub fn with_arena(mut self, arena: &'a Bump) -> Module<'a> {
        let functions = std::mem::take(&mut self.functions);
        self.with_functions(functions.into_iter().map(|f| f.with_arena(arena)).collect())
    }
}

impl<'a> Module<'a> {
    /// A copy with some of its functions, for another thread.
    pub fn part<'f>(&'f self, functions: impl Iterator<Item = &'f Function<'a>>) -> Module<'a, ()> {
        self.with_functions(functions.map(|f| f.clone().with_arena(())).collect())
    }

    pub fn version(&self) -> CodeObjectVersion {
        self.code_object_version.unwrap_or_default()
    }

    pub fn add_text(&mut self, arena: &'a Bump, text: &str) -> u32 {
        self.texts.push(arena.alloc_str(text));
        self.texts.len() as u32 - 1
    }

    pub fn text(&self, attrs: Attrs, key: Key) -> Option<&'a str> {
        attrs.get(key).map(|index| self.texts[index as usize])
    }

    pub fn shader_stage(&self) -> Option<super::ShaderStage> {
        self.functions.iter().find(|f| f.is_entry_point())?.shader_stage()
    }

    /// Whether its object would give a runtime anything: a kernel, or a variable.
    pub fn exports_anything(&self) -> bool {
        let is_exported = |global: &Global| global.linkage().binding != Binding::Local && !global.is_declared();
        self.functions.iter().any(|f| f.is_entry_point()) || self.globals.iter().any(is_exported)
    }
}
