//! What a function's header says after its parameters: attributes, and the metadata that describes a kernel.

use super::Reader;
use super::metadata::integers;
use crate::abi::hsa;
use crate::error::Result;
use crate::ir::{Function, Key};
use crate::spec::Chip;
use crate::syntax::Scanner;
use crate::tables::{find_chip, find_setting};
use std::borrow::Cow;

/// These `amdgpu-` attributes tune LLVM's own heuristics, allow what we never do, or are about hardware that
/// gfx6 to gfx9 lack. Code that ignores them still does all that they ask.
const HINTS: [&str; 16] = [
    "agpr-alloc",
    "calls",
    "max-memory-cluster-dwords",
    "memory-bound",
    "no-agpr",
    "no-dispatch-id",
    "no-dispatch-ptr",
    "no-flat-scratch-init",
    "no-lds-kernel-id",
    "promote-alloca-to-vector-max-regs",
    "promote-alloca-to-vector-vgpr-ratio",
    "sched-strategy",
    "stack-objects",
    "unroll-threshold",
    "unsafe-fp-atomics",
    "wave-limiter",
];
/// We enable the ids that the code reads.
const UNUSED_IDS: [&str; 3] = ["no-workgroup-id-", "no-workitem-id-", "no-cluster-id-"];

#[derive(Default)]
struct Suffix<'t> {
    attributes: Vec<(Cow<'t, str>, Cow<'t, str>)>,
    /// By name, the text of each node.
    attachments: Vec<(&'t str, &'t str)>,
    section: Option<Cow<'t, str>>,
}

impl<'t> Suffix<'t> {
    fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(other, _)| other == name).map(|(_, value)| &**value)
    }

    fn attachment(&self, name: &str) -> Option<&'t str> {
        self.attachments.iter().find(|(other, _)| *other == name).map(|(_, node)| *node)
    }

    fn read_attribute(&mut self, s: &mut Scanner<'t>) -> Result<()> {
        let text = |s: &mut Scanner<'t>| {
            let plain = s.peek_name();
            s.skip_token().map(|()| Cow::Borrowed(plain))
        };
        let name = text(s)?;
        self.attributes.push((name, if s.eat(b'=') { text(s)? } else { Cow::Borrowed("") }));
        Ok(())
    }
}

impl<'t, 'a> Reader<'t, 'a> {
    /// Reads up to the body's brace.
    pub fn describe_function(&mut self, f: &mut Function<'a>) -> Result<()> {
        let suffix = self.suffix()?;
        if let Some(cpu) = suffix.attribute("target-cpu") {
            let features = suffix.attribute("target-features").unwrap_or_default();
            let chip = find_chip(cpu).ok().map(|chip| with_features(chip, features));
            let earlier = self.module.cpu.and_then(|id| find_chip(id).ok());
            let chip = chip.map(|chip| earlier.map_or(chip, |earlier| chip.completed_by(earlier)));
            let has_settings = |chip: &&Chip| chip.id != chip.name;
            self.module.cpu =
                Some(chip.filter(has_settings).map_or_else(|| &*self.arena.alloc_str(cpu), |chip| chip.id));
        }
        if f.is_entry_point() {
            self.read_hints(f, &suffix);
        }
        if self.is_gcn && f.is_entry_point() {
            self.describe_kernel(f, &suffix)?;
        }
        for (name, value) in &suffix.attributes {
            if let Some(own) = name.strip_prefix("amdgpu-") {
                self.obey(f, own, value)?;
            }
        }
        let sizes = suffix.attachment("reqd_work_group_size").map(integers).unwrap_or_default();
        f.bounds.group_size = [0, 1, 2].map(|axis| sizes.get(axis).copied());
        Ok(())
    }

    fn suffix(&mut self) -> Result<Suffix<'t>> {
        let mut suffix = Suffix::default();
        while self.s.peek() != b'{' {
            if self.s.eat(b'#') {
                let mut group = Scanner::new(self.attribute_groups.get(self.s.word()).unwrap_or(&""), self.file, b';');
                while !group.at_end() {
                    if group.peek() == b'"' { suffix.read_attribute(&mut group)? } else { group.skip_token()? }
                }
            } else if self.s.eat(b'!') {
                let name = self.s.word();
                let node = if self.s.eat(b'!') { self.metadata.get(self.s.word()).copied() } else { None };
                suffix.attachments.extend(node.map(|node| (name, node)));
            } else if self.s.eat_word("section") {
                suffix.section = Some(self.s.bare_name()?);
            } else if self.s.peek() == b'"' {
                suffix.read_attribute(&mut self.s)?;
            } else {
                self.s.skip_brackets()?;
            }
        }
        Ok(suffix)
    }

    /// An attribute whose name follows `amdgpu-`. A function that is inlined runs as its kernel says.
    fn obey(&mut self, f: &mut Function<'a>, name: &str, value: &str) -> Result<()> {
        let keys: &[Option<Key>] = match name {
            "flat-work-group-size" => &[None, Some(Key::MaxGroupSize)],
            "waves-per-eu" => &[Some(Key::MinWaves), Some(Key::MaxWaves)],
            "num-vgpr" => &[Some(Key::MaxVgprs)],
            "num-sgpr" => &[Some(Key::MaxSgprs)],
            "lds-size" => &[Some(Key::LocalBytes), None],
            "implicitarg-num-bytes" => &[Some(Key::HiddenBytes)],
            "max-num-workgroups" => &[Some(Key::MaxGroupsX), Some(Key::MaxGroupsY), Some(Key::MaxGroupsZ)],
            "ieee" => &[Some(Key::Ieee)],
            "dx10-clamp" => &[Some(Key::Dx10Clamp)],
            _ => {
                let is_hidden_argument = name.strip_prefix("no-").is_some_and(|name| hsa::OPTIONAL.contains(&name));
                if !is_hidden_argument && !HINTS.contains(&name) && !UNUSED_IDS.iter().any(|id| name.starts_with(id)) {
                    self.warn(f.loc, format!("the attribute 'amdgpu-{name}' is unknown, and has no effect"));
                }
                return Ok(());
            }
        };
        let number = |word: &str| word.trim().parse().ok().or(word.trim().parse::<bool>().ok().map(u32::from));
        let numbers: Option<Vec<u32>> = value.split(',').map(number).collect();
        let Some(numbers) = numbers.filter(|numbers| numbers.len() <= keys.len()) else {
            return f.loc.fail(format!("{value:?} is no value for the attribute 'amdgpu-{name}'"));
        };
        for (key, number) in keys.iter().zip(numbers).filter_map(|(key, number)| Some(((*key)?, number))) {
            // What is so anyway needs no attribute.
            let is_usual = match key {
                Key::MinWaves => number <= 1,
                Key::MaxWaves => number == 0 || number >= hsa::MAX_WAVES,
                Key::Ieee | Key::Dx10Clamp => number != 0,
                Key::MaxGroupsX | Key::MaxGroupsY | Key::MaxGroupsZ => number == 0 || number == u32::MAX,
                Key::MaxVgprs | Key::MaxSgprs | Key::LocalBytes => number == 0,
                _ => false,
            };
            if !is_usual && (self.is_gcn && f.is_entry_point() || key == Key::MaxGroupSize) {
                f.set_attr(key, number);
            }
        }
        Ok(())
    }

    fn read_hints(&mut self, f: &mut Function<'a>, suffix: &Suffix<'t>) {
        let hint = suffix.attachment("work_group_size_hint").map(integers).unwrap_or_default();
        Key::GROUP_HINT.into_iter().zip(hint).for_each(|(key, size)| f.set_attr(key, size));
        if let Some(name) = suffix.attachment("vec_type_hint").and_then(vector_hint) {
            f.set_attr(Key::VectorHint, self.module.add_text(self.arena, &name));
        }
    }

    fn describe_kernel(&mut self, f: &mut Function<'a>, suffix: &Suffix<'t>) -> Result<()> {
        let unused = suffix.attributes.iter().filter_map(|(name, _)| name.strip_prefix("amdgpu-no-"));
        let bits = unused.filter_map(|name| hsa::OPTIONAL.iter().position(|other| *other == name));
        let wanted = bits.fold(hsa::ALL_OPTIONAL, |all, bit| all & !(1 << bit));
        // Before LLVM 18 it was the back end that found out which are used.
        let is_open = wanted == hsa::ALL_OPTIONAL && self.is_from_clang_before(18);
        f.bounds.hidden_arguments = Some(if is_open { wanted | hsa::ONLY_IF_READ } else { wanted });
        let denormals = suffix.attribute("denormal-fp-math-f32").or(suffix.attribute("denormal-fp-math"));
        f.mode.flushes_denormals = denormals.is_some_and(|mode| mode.starts_with("preserve-sign"));
        f.bounds.has_uniform_groups = suffix.attribute("uniform-work-group-size") == Some("true");
        if suffix.attribute("target-features").is_some_and(|features| features.contains("+wavefrontsize32")) {
            return f.loc.fail("this kernel is for waves of 32, and these chips have waves of 64");
        }
        if let Some(section) = suffix.section.as_ref().filter(|section| *section != ".text") {
            self.warn(f.loc, format!("kernels go to the section '.text', not to '{section}'"));
        }
        if let Some(&[major, minor]) =
            self.named_nodes("opencl.ocl.version").first().map(|node| integers(node)).as_deref()
        {
            f.set_attr(Key::OpenClVersion, major.saturating_mul(100).saturating_add(minor.min(9) * 10));
        }
        self.describe_parameters(f, suffix)
    }

    fn describe_parameters(&mut self, f: &mut Function<'a>, suffix: &Suffix<'t>) -> Result<()> {
        let lists = [
            ("kernel_arg_name", Key::Name),
            ("kernel_arg_type", Key::TypeName),
            ("kernel_arg_base_type", Key::Kind),
            ("kernel_arg_access_qual", Key::Access),
            ("kernel_arg_type_qual", Key::Qualifiers),
        ];
        for (node, key) in lists.into_iter().filter_map(|(name, key)| Some((suffix.attachment(name)?, key))) {
            for (attrs, text) in f.param_attrs.iter_mut().zip(self.strings(node)?) {
                let text = String::from_utf8_lossy(&text);
                let text = match (key, &*text) {
                    (Key::Kind, "sampler_t") => "sampler",
                    (Key::Kind, "queue_t") => "queue",
                    (Key::Kind, _) | (Key::Access, "none") | (_, "") => continue,
                    (_, text) => text,
                };
                *attrs = attrs.with(self.arena, key, self.module.add_text(self.arena, text));
            }
        }
        Ok(())
    }
}

/// The settings among features such as `+dpp,-xnack`.
fn with_features(chip: &'static Chip, features: &str) -> &'static Chip {
    features.split(',').fold(chip, |chip, feature| {
        let setting = feature.get(1..).and_then(find_setting);
        setting.and_then(|setting| chip.with_setting(setting, feature.starts_with('+')).ok()).unwrap_or(chip)
    })
}

/// `uchar4` for `!{<4 x i8> poison, i32 0}`, whose number says whether the type is signed.
fn vector_hint(node: &str) -> Option<String> {
    let words = Vec::from_iter(node.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()));
    let (lanes, element) = match words[..] {
        [lanes, "x", element, ..] => (lanes, element),
        _ => ("", *words.first()?),
    };
    let integers = [("i8", "char"), ("i16", "short"), ("i32", "int"), ("i64", "long")];
    Some(match integers.into_iter().find(|(other, _)| *other == element) {
        Some((_, name)) => format!("{}{name}{lanes}", if words.last() == Some(&"0") { "u" } else { "" }),
        None => format!("{element}{lanes}"),
    })
}
