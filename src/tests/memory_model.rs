//! Our cache bits, waits and invalidations beside llc's, for every kind of access.
//!
//! Both are read just after the pass that adds them, before the waits for nothing are dropped.

use super::*;
use crate::ir::{Function, Line};
use crate::isa::gcn::{Counts, Field};
use crate::spec::Form;
use crate::tables::{feature, gcn};
use regex::Regex;

const ORDERINGS: [&str; 5] = ["monotonic", "acquire", "release", "acq_rel", "seq_cst"];
const SCOPES: [&str; 5] = ["singlethread", "wavefront", "workgroup", "agent", ""];

enum Event {
    Wait(Counts),
    Access { glc: bool, slc: bool },
    Invalidation,
}

/// What surrounds the last access but one, the last being the store of the result. A fence has everything after it.
#[derive(Debug, Default, PartialEq)]
struct Summary {
    /// Each is for global and for local memory.
    waits_before: [bool; 2],
    bits: [bool; 2],
    waits_after: [bool; 2],
    invalidates: bool,
}

fn summarize(events: &[Event]) -> Summary {
    let accesses = Vec::from_iter((0..events.len()).filter(|&index| matches!(events[index], Event::Access { .. })));
    let (at, mut summary) = (accesses.iter().rev().nth(1).copied(), Summary::default());
    for (index, event) in events.iter().enumerate() {
        let waits = if Some(index) < at { &mut summary.waits_before } else { &mut summary.waits_after };
        match *event {
            Event::Wait(counts) => *waits = [waits[0] || counts.vm == 0, waits[1] || counts.lgkm == 0],
            Event::Access { glc, slc } if Some(index) == at => summary.bits = [glc, slc],
            Event::Access { .. } => {}
            Event::Invalidation => summary.invalidates = true,
        }
    }
    summary
}

fn ours(f: &Function) -> Summary {
    let events = f.lines.iter().filter_map(Line::instruction).filter_map(|code| match code.op {
        gcn::S_WAITCNT => Some(Event::Wait(Counts::decode(code[Field::Offset]))),
        gcn::WBINVL1 | gcn::WBINVL1_VOL => Some(Event::Invalidation),
        _ => matches!(code.row().form, Form::Vmem | Form::Ds)
            .then(|| Event::Access { glc: code[Field::Glc] != 0, slc: code[Field::Slc] != 0 }),
    });
    summarize(&Vec::from_iter(events))
}

/// A buffer instruction has one more number after its cache bits, but for an atomic.
fn theirs(body: &str, instruction: &Regex) -> Summary {
    let events = instruction.captures_iter(body).filter_map(|found| {
        let (name, numbers) =
            (&found[1], Vec::from_iter(found[2].split(',').filter_map(|word| word.trim().parse::<u32>().ok())));
        let bits = numbers.iter().rev().nth((name.starts_with("BUFFER") && !name.contains("ATOMIC")).into());
        let bits = bits.copied().filter(|_| !name.starts_with("DS")).unwrap_or(0);
        match name {
            "S_WAITCNT_soft" => Some(Event::Wait(Counts::decode(numbers[0]))),
            _ if name.contains("WBINVL1") => Some(Event::Invalidation),
            _ => (!name.starts_with("S_")).then_some(Event::Access { glc: bits & 1 != 0, slc: bits & 2 != 0 }),
        }
    });
    summarize(&Vec::from_iter(events))
}

/// Each kernel's type and address space, and the code that defines `%old` from `%p` and `%v`.
fn accesses(has_flat: bool) -> Vec<(u32, u32, String)> {
    let mut all = Vec::new();
    let scopes = SCOPES.map(|scope| [scope.to_owned(), format!("{scope}-one-as").trim_start_matches('-').to_owned()]);
    let orders = || {
        scopes
            .as_flattened()
            .iter()
            .flat_map(|scope| ORDERINGS.map(|order| (order, format!("syncscope(\"{scope}\") {order}"))))
    };
    for (space, bits) in [0, 1, 3, 5]
        .into_iter()
        .skip(usize::from(!has_flat))
        .flat_map(|space| [8, 16, 32, 64].map(|bits| (space, bits)))
    {
        let (p, ty, align) = (format!("ptr addrspace({space}) %p"), format!("i{bits}"), format!("align {}", bits / 8));
        let (unused, shared) = (format!("\n  %old = add {ty} %v, 1"), "!noalias.addrspace !1");
        let mut forms = Vec::new();
        for (order, sync) in orders() {
            forms.extend((!order.contains("rel")).then(|| format!("%old = load atomic {ty}, {p} {sync}, {align}")));
            forms
                .extend((!order.contains("acq")).then(|| format!("store atomic {ty} %v, {p} {sync}, {align}{unused}")));
            forms.push(format!("%old = atomicrmw add {p}, {ty} %v {sync}, {shared}"));
            forms.push(format!("%x = atomicrmw add {p}, {ty} %v {sync}, {shared}{unused}"));
            forms.push(format!(
                "%x = cmpxchg {p}, {ty} 1, {ty} %v {sync} monotonic, {shared}\n  %old = extractvalue {{{ty}, i1}} %x, 0"
            ));
            forms.extend(((space, bits) == (1, 32) && order != "monotonic").then(|| format!("fence {sync}{unused}")));
        }
        for (volatile, hint) in
            [("volatile", ""), ("", ", !nontemporal !0")].into_iter().filter(|_| space != 5 || bits < 64)
        {
            forms.push(format!("%old = load {volatile} {ty}, {p}, {align}{hint}"));
            forms.push(format!("store {volatile} {ty} %v, {p}, {align}{hint}{unused}"));
        }
        all.extend(forms.into_iter().map(|form| (bits, space, form)));
    }
    all
}

#[test]
#[ignore = "needs llc-22"]
fn every_access_is_ordered_as_by_llc() {
    let instruction = Regex::new(r"(?m)^ +(?:.* = )?((?:S_WAITCNT|BUFFER_|FLAT_|GLOBAL_|DS_)\w+)([^:\n]*)").unwrap();
    for chip in ["tahiti", "hawaii", "gfx803", "gfx900"] {
        let accesses = accesses(find_chip(chip).unwrap().has(feature::FLAT));
        let kernel = |(index, (bits, space, code)): (usize, &(u32, u32, String))| {
            let base = if *space == 5 {
                "alloca [1024 x i64], addrspace(5)".to_owned()
            } else {
                format!("getelementptr i8, ptr addrspace({space}) %given, i32 0")
            };
            format!(
                "define amdgpu_kernel void @k{index}(ptr addrspace({}) %given, ptr addrspace(1) %out, i{bits} %v) {{
                  %base = {base}
                  %id = call i32 @llvm.amdgcn.workitem.id.x()
                  %p = getelementptr i{bits}, ptr addrspace({space}) %base, i32 %id
                  {code}
                  store i{bits} %old, ptr addrspace(1) %out
                  ret void\n}}\n",
                if *space == 5 { 1 } else { *space }
            )
        };
        let text = String::from_iter(accesses.iter().enumerate().map(kernel)) + "!0 = !{i32 1}\n!1 = !{i32 5, i32 6}\n";
        let mir = String::from_utf8(llc(
            &text,
            chip,
            &["-amdgpu-atomic-optimizer-strategy=None", "-stop-after=si-memory-legalizer"],
        ))
        .unwrap();
        let arena = Bump::new();
        let mut module = read_for(&arena, chip, &text);
        run_passes(&compiler(chip), &mut module, "gcn, gcn-lower-exec, gcn-memory-model");
        let bodies = Vec::from_iter(mir.split("\nbody:").skip(1));
        assert!(bodies.len() == accesses.len() && module.functions.len() == accesses.len() && accesses.len() > 2000);
        let mut differences = Vec::new();
        for ((f, body), (_, space, code)) in module.functions.iter().zip(bodies).zip(&accesses) {
            let (ours, mut theirs) = (ours(f), theirs(body, &instruction));
            // Nobody else sees private memory.
            if *space == 5 {
                theirs.waits_after = [false; 2];
            }
            differences.extend((ours != theirs).then(|| format!("{code}\n  ours {ours:?}\n  llc's {theirs:?}")));
        }
        assert!(differences.is_empty(), "{} differ on {chip}:\n{}", differences.len(), differences.join("\n"));
    }
}
