//! The built-in rules as Rust, which `build/rules.rs` writes. It does what the interpreter would, in the same order.

#![allow(unused_variables, unused_mut, unused_braces, clippy::all, reason = "generated")]

use super::classes::{Classes, Summary};
use super::graph::{Graph, Operand};
use super::matcher::{Match, Matcher};
use super::node::Node;
use crate::meaning::{Domain, Env, Fact, Facts, evaluate};
use crate::spec::{Chip, OpCode};
use egg::Id;

/// Whether all of a rule's guards are known to hold of its variables.
pub type Guard = fn(&Classes, &Chip, &[Id]) -> bool;
/// Builds a rule's right side, which is to join the class if there is one.
pub type RightSide = fn(&mut Graph, Match, Option<Id>) -> Operand;

include!(concat!(env!("OUT_DIR"), "/rules.rs"));

#[inline(never)]
fn operand<'c>(classes: &'c Classes, node: &Node, index: usize) -> &'c Summary {
    classes.summary(node.child(index))
}

fn fact(classes: &Classes, id: Id) -> Fact {
    classes.info(id).known.into()
}

/// The value of a variable that has matched a constant.
fn number(classes: &Classes, id: Id) -> u128 {
    classes.info(id).known.ones.into()
}
