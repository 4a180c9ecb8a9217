//! Puts the functions that a compile runs next to each other in the command.
//!
//! The kernel maps a program's code 64 KiB at a time, as it is touched. Scattered over the whole command, those
//! functions cost an empty kernel 90 page faults. `benches/layout.py` prints their list.

use std::path::Path;
use std::{env, fs, io};

const FUNCTIONS: &str = "build/layout.txt";

pub fn arrange(out: &Path) -> io::Result<()> {
    // GNU ld and LLD read such a script. A linker that the user has chosen may not.
    let has_own_linker = env::var("RUSTC_LINKER").is_ok()
        || env::var("CARGO_ENCODED_RUSTFLAGS").is_ok_and(|flags| flags.contains("link"));
    if has_own_linker || env::var("PROFILE").as_deref() != Ok("release") {
        return Ok(());
    }
    let sections: String = fs::read_to_string(FUNCTIONS)?.lines().map(|name| format!("*(.text.{name}*)\n")).collect();
    let script = out.join("layout.ld");
    fs::write(&script, format!("SECTIONS {{ .text.compile : {{\n{sections}}} }} INSERT BEFORE .text;\n"))?;
    println!("cargo::rerun-if-changed={FUNCTIONS}");
    println!("cargo::rustc-link-arg-bins=-T\ncargo::rustc-link-arg-bins={}", script.display());
    Ok(())
}
