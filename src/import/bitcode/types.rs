//! The table of types. A pointer forgets what it points to, as it does from LLVM 15 on.

use super::codes::types::*;
use super::stream::Block;
use super::{Result, malformed};
use hashbrown::HashMap;
use std::fmt::Write;

const TYPES: u32 = 17;

#[derive(Clone, PartialEq)]
pub enum Shape {
    Void,
    Metadata,
    Integer(u64),
    /// With its width; a `bfloat` has 0.
    Float(u8),
    Vector(u64, u32),
    Array(u32),
    Struct {
        members: Vec<u32>,
        is_packed: bool,
    },
    /// The result, and then the parameters.
    Function(Vec<u32>),
    Other,
}

#[derive(Default)]
pub struct Types {
    all: Vec<(String, Shape)>,
    /// Those that an instruction gives, and the table may lack.
    derived: HashMap<String, u32>,
}

fn pointer_name(space: u64) -> String {
    if space == 0 { "ptr".to_owned() } else { format!("ptr addrspace({space})") }
}

impl Types {
    /// Writes the definitions of structs and arrays.
    pub fn read(module: &Block, text: &mut String) -> Result<Types> {
        let mut types = Types::default();
        for (code, fields) in module.inner(TYPES).flat_map(Block::each) {
            let (plain, own) = (|name: &str, shape: Shape| (name.to_owned(), shape), format!("%t{}", types.all.len()));
            let ids = |fields: &[u64]| Vec::from_iter(fields.iter().map(|&id| id as u32));
            let entry = match (code, fields) {
                (COUNT | STRUCT_NAME, _) => continue,
                (VOID, _) => plain("void", Shape::Void),
                (FLOAT, _) => plain("float", Shape::Float(32)),
                (DOUBLE, _) => plain("double", Shape::Float(64)),
                (LABEL, _) => plain("label", Shape::Other),
                (OPAQUE, _) => plain("opaque", Shape::Other),
                (INTEGER, &[bits]) => (format!("i{bits}"), Shape::Integer(bits)),
                (TYPED_POINTER, &[_, space] | &[space @ 0]) | (POINTER, &[space]) => {
                    (pointer_name(space), Shape::Other)
                }
                (HALF, _) => plain("half", Shape::Float(16)),
                (ARRAY, &[length, element]) => {
                    let _ = writeln!(text, "{own} = type [{length} x {}]", types.name(element)?);
                    (own, Shape::Array(element as u32))
                }
                (VECTOR, &[length, element, ..]) if !matches!(types.shape(element)?, Shape::Vector(..)) => {
                    (format!("<{length} x {}>", types.name(element)?), Shape::Vector(length, element as u32))
                }
                (X86_FP80, _) => plain("x86_fp80", Shape::Other),
                (FP128, _) => plain("fp128", Shape::Other),
                (PPC_FP128, _) => plain("ppc_fp128", Shape::Other),
                (METADATA, _) => plain("metadata", Shape::Metadata),
                (STRUCT | NAMED_STRUCT, &[packs, ref members @ ..]) => {
                    let names: Vec<&str> = members.iter().map(|&member| types.name(member)).collect::<Result<_>>()?;
                    let [open, close] = if packs == 0 { ["{", "}"] } else { ["<{", "}>"] };
                    let _ = writeln!(text, "{own} = type {open} {} {close}", names.join(", "));
                    (own, Shape::Struct { members: ids(members), is_packed: packs != 0 })
                }
                (FUNCTION, [_, signature @ ..]) if !signature.is_empty() => {
                    plain("opaque", Shape::Function(ids(signature)))
                }
                (TOKEN, _) => plain("token", Shape::Other),
                (BFLOAT, _) => plain("bfloat", Shape::Float(0)),
                (TARGET, _) => plain("target", Shape::Other),
                _ => return Err(malformed("a type")),
            };
            types.all.push(entry);
        }
        Ok(types)
    }

    fn entry(&self, id: u64) -> Result<&(String, Shape)> {
        self.all.get(id as usize).ok_or_else(|| malformed("the number of a type"))
    }

    pub fn name(&self, id: impl Into<u64>) -> Result<&str> {
        Ok(&self.entry(id.into())?.0)
    }

    pub fn shape(&self, id: impl Into<u64>) -> Result<&Shape> {
        Ok(&self.entry(id.into())?.1)
    }

    pub fn member(&self, id: u32, index: u64) -> Result<u32> {
        match self.shape(id)? {
            &(Shape::Vector(_, element) | Shape::Array(element)) => Ok(element),
            Shape::Struct { members, .. } if let Some(&member) = members.get(index as usize) => Ok(member),
            _ => Err(malformed("an index")),
        }
    }

    pub fn lanes(&self, id: u32) -> Option<u64> {
        if let Ok(&Shape::Vector(lanes, _)) = self.shape(id) { Some(lanes) } else { None }
    }

    /// Itself, or a vector's element.
    pub fn scalar(&self, id: u32) -> u32 {
        if let Ok(&Shape::Vector(_, element)) = self.shape(id) { element } else { id }
    }

    pub fn is_float(&self, id: u32) -> bool {
        matches!(self.shape(self.scalar(id)), Ok(Shape::Float(_)))
    }

    fn derive(&mut self, name: String, shape: Shape) -> u32 {
        *self.derived.entry(name).or_insert_with_key(|name| {
            self.all.push((name.clone(), shape));
            self.all.len() as u32 - 1
        })
    }

    pub fn pointer(&mut self, space: u64) -> u32 {
        self.derive(pointer_name(space), Shape::Other)
    }

    pub fn condition(&mut self) -> u32 {
        self.derive("i1".to_owned(), Shape::Integer(1))
    }

    /// The scalar of `like`, in so many lanes if any.
    pub fn with_lanes(&mut self, like: u32, lanes: Option<u64>) -> Result<u32> {
        let element = self.scalar(like);
        let Some(lanes) = lanes else { return Ok(element) };
        Ok(self.derive(format!("<{lanes} x {}>", self.name(element)?), Shape::Vector(lanes, element)))
    }

    /// What `cmpxchg` gives.
    pub fn with_success(&mut self, value: u32) -> Result<u32> {
        let members = vec![value, self.condition()];
        Ok(self.derive(format!("{{ {}, i1 }}", self.name(value)?), Shape::Struct { members, is_packed: false }))
    }
}
