//! The structures of `include/amdopt.h`. Those that we hand out go on past C's fields, with what those point to.

use super::super::{Diagnostic, Error, Kernel};
use crate::object::Facts;
use std::ffi::{CString, c_char};

pub enum Failure {
    Library(Error),
    Misuse(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Library(error)
    }
}

/// A zero byte would cut it short.
fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

#[repr(C)]
pub struct Message {
    text: *const c_char,
    file: *const c_char,
    line: u32,
    column: u32,
    kind: u32,
    owned: (CString, Option<CString>),
}

impl Message {
    fn new(kind: u32, text: &str, place: Option<&Diagnostic>) -> Message {
        let owned = (c_string(text), place.and_then(|own| own.file.as_deref()).map(c_string));
        let (line, column) = place.and_then(|own| own.line.zip(own.column)).unwrap_or_default();
        let (text, file) = (owned.0.as_ptr(), owned.1.as_deref().map_or(std::ptr::null(), |file| file.as_ptr()));
        Message { text, file, line, column, kind, owned }
    }

    pub fn warning(warning: &Diagnostic) -> Message {
        Message::new(0, &warning.message, Some(warning))
    }
}

impl From<Failure> for Message {
    fn from(failure: Failure) -> Message {
        match failure {
            Failure::Library(error @ Error::UnknownChip(_)) => Message::new(1, &error.to_string(), None),
            Failure::Library(Error::Rules(own)) => Message::new(2, &own.message, Some(&own)),
            Failure::Library(Error::Input(own)) => Message::new(3, &own.message, Some(&own)),
            Failure::Library(Error::Launch(reason)) => Message::new(4, &reason, None),
            Failure::Library(error @ Error::Fault(_)) => Message::new(5, &error.to_string(), None),
            Failure::Misuse(what) => Message::new(6, &what, None),
        }
    }
}

#[repr(C)]
pub struct Source {
    pub name: *const c_char,
    pub bytes: *const u8,
    pub size: usize,
}

#[repr(C)]
pub struct KernelRecord {
    name: *const c_char,
    parameters: *const [u32; 2],
    parameter_count: usize,
    facts: [u32; 9],
    owned: (CString, Vec<[u32; 2]>),
}

impl From<&Kernel> for KernelRecord {
    fn from(Kernel { name, parameters, facts }: &Kernel) -> KernelRecord {
        let owned = (c_string(name), Vec::from_iter(parameters.iter().map(|own| [own.offset, own.size])));
        let [scalar_registers, groups, largest_group] =
            [facts.scalar_registers, facts.groups, facts.largest_group].map(|fact| fact.unwrap_or(u32::MAX));
        let Facts { registers, instructions, code_bytes, occupancy, scratch_bytes, local_bytes, .. } = *facts;
        KernelRecord {
            name: owned.0.as_ptr(),
            parameters: owned.1.as_ptr(),
            parameter_count: parameters.len(),
            facts: [
                registers,
                scalar_registers,
                groups,
                instructions,
                code_bytes,
                occupancy,
                scratch_bytes,
                local_bytes,
                largest_group,
            ],
            owned,
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct LaunchArgument {
    pub kind: u32,
    pub bytes: *mut u8,
    pub size: usize,
}

impl LaunchArgument {
    pub const BUFFER: u32 = 0;
    pub const NULL: u32 = 1;
    pub const LOCAL: u32 = 2;
    pub const VALUE: u32 = 3;

    pub fn has_bytes(&self) -> bool {
        matches!(self.kind, Self::BUFFER | Self::VALUE)
    }
}
